import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Unreadable
from tests.sample_files import make_zip

BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
    "b/book.opf": """<package><metadata><title>Tales</title></metadata><manifest>
        <item id="a" href="a%20a.html" media-type="application/xhtml+xml"/>
        <item id="z" href="z.html" media-type="application/xhtml+xml"/>
        </manifest><spine><itemref idref="z"/><itemref idref="a"/></spine></package>""",
    "b/a a.html": "<p>Second</p>",
    "b/z.html": "<title/><p>First</p>",
}


def test_chapters_come_in_reading_order():
    assert as_text(parse("a.epub", make_zip(BOOK))) == "Tales\n\nFirst\n\nSecond"


def test_copy_protection_is_named_as_the_cause():
    lock = {"META-INF/encryption.xml": '<e><CipherReference URI="b/z.html"/></e>'}
    with pytest.raises(Unreadable, match="copy-protected"):
        parse("a.epub", make_zip(BOOK | lock))
