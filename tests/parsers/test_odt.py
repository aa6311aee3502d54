from knowledge.parsers import parse
from knowledge.parsers.types import Section
from tests.sample_files import make_open_document


def test_notes_are_read_and_deletions_and_comments_are_not():
    body = (
        "<tracked-changes><p>Old</p></tracked-changes><h>Leave</h>"
        "<p>Ask<s/>first<note><note-citation>1</note-citation><note-body><p>Ann</p></note-body>"
        "</note><annotation><p>Really?</p></annotation>.</p>"
        "<list><list-item><p>a</p></list-item><list-item><p>b</p></list-item></list>"
    )
    assert parse("a.odt", make_open_document("text", body)).sections == (
        Section("Ask first[1].\n\n[1] Ann\n\n- a\n- b", "Leave"),
    )
