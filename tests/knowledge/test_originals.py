"""Documents with hidden content: what is indexed, who gets the file, and those stored earlier."""

import pytest
from django.conf import settings

from knowledge.ingestion import uploads
from knowledge.models import Document, Edition
from knowledge.parsers.types import Parsed, Section
from ragchat.audit.models import AuditEntry
from tests.parsers.test_docx import paragraph, run
from tests.sample_files import make_docx, make_workbook
from tests.support.clients import expect
from tests.support.jobs import sweep

pytestmark = pytest.mark.both_profiles

SHOWN, SECRET = "Refunds take 9 days.", "The salary of Ann is 90,000 pounds."
QUESTION = "How long do refunds take?"
WORKBOOK = make_workbook(SHOWN, SECRET)
EDITED = make_docx(f"{paragraph(SHOWN)}<p><del>{run(SECRET)}</del></p>")


def download(client, document):
    return client.get(f"documents/{document['id']}/file/")


def release(client, document, released=True):
    return client.patch(f"documents/{document['id']}/", json={"released": released})


@pytest.mark.parametrize(("name", "content"), [("a.xlsx", WORKBOOK), ("a.docx", EDITED)], ids="xd")
def test_an_original_with_hidden_content_is_for_staff_until_released(staff, member, name, content):
    assert download(member, expect(staff.upload(name, content), 202)).status_code == 403
    document = staff.settled(Document.objects.get().pk)
    assert document["staff_only"] and document["warning"].startswith("Left out: ")
    assert [hit["text"] for hit in member.search("salary")] == [SHOWN]
    assert expect(member.get(f"documents/{document['id']}/"))["warning"] == ""
    conversation = member.start()
    source = (
        f"conversations/{conversation}/turns/{member.ask(conversation, QUESTION)['id']}/source/"
    )
    assert download(staff, document).content == content
    assert "for staff" in expect(download(member, document), 403)["detail"]
    assert expect(member.get(source))["original"] is None

    assert release(member, document).status_code == 403
    assert not expect(release(staff, document))["staff_only"]
    assert download(member, document).content == content and expect(member.get(source))["original"]
    assert SECRET not in str(member.search("salary"))
    expect(release(staff, document, False))
    assert download(member, document).status_code == 403
    logged = AuditEntry.objects.filter(subject_id=document["id"], actor_id=staff.user.pk)
    assert {"document.released", "document.unreleased"} < {entry.action for entry in logged}


def test_a_release_lasts_as_long_as_its_file_serves(staff, member):
    document = staff.add("a.xlsx", WORKBOOK)
    expect(release(staff, document))
    assert staff.add("a.xlsx", b"PK\x03\x04 cut short")["status"] == "failed"
    assert download(member, document).content == WORKBOOK
    assert not staff.add("a.xlsx", make_workbook(SHOWN, "Another secret"))["released"]
    assert download(member, document).status_code == 403


def test_a_workbook_named_as_plain_text_is_not_handed_out_unread(staff, member):
    plain, disguised = (
        staff.upload(*file).json() for file in [("a.csv", SHOWN), ("b.csv", WORKBOOK)]
    )
    for each in (plain, disguised):
        staff.settled(each["id"])
    Document.objects.update(hides_content=None)  # as an earlier release left them
    assert (download(member, plain).text, download(member, disguised).status_code) == (SHOWN, 403)


def test_an_attached_file_is_read_without_what_it_hides(member):
    conversation = member.start()
    assert "Payroll" in member.attach(conversation, "a.xlsx", WORKBOOK)["warning"]
    assert SHOWN in member.ask(conversation, QUESTION)["content"]
    assert "90,000" not in str(member.ask(conversation, "What is the salary of Ann?"))


@pytest.fixture
def stored_earlier(staff, monkeypatch):
    """As the migration leaves a document that was indexed with these sections."""

    def store(name, content, *sections):
        with monkeypatch.context() as patch:
            patch.setattr(uploads, "parse_isolated", lambda *file: Parsed(sections))
            document = staff.add(name, content)
        Document.objects.filter(pk=document["id"]).update(hides_content=None)
        return document

    return store


def test_a_stored_document_serves_until_it_is_read_again(stored_earlier, make_client, member):
    admin, conversation = make_client("admin"), member.start()
    document = stored_earlier(
        "a.xlsx", WORKBOOK, Section(SHOWN, "Sheet"), Section(SECRET, "Payroll")
    )
    assert SECRET in member.ask(conversation, "What is the salary of Ann?")["content"]
    assert download(member, document).status_code == 403
    assert expect(admin.get("status/"))["pending_jobs"]
    sweep()
    assert not expect(admin.get("status/"))["pending_jobs"]
    assert [hit["text"] for hit in member.search("salary")] == [SHOWN]
    assert member.turns(conversation)[1]["outdated"]
    assert "Payroll" in admin.settled(document["id"])["warning"]


@pytest.mark.parametrize(
    ("content", "status"), [(make_docx(paragraph(SHOWN)), 200), (EDITED, 403)], ids="pe"
)
def test_one_whose_text_is_the_same_keeps_its_revision(stored_earlier, member, content, status):
    document = stored_earlier("a.docx", content, Section(SHOWN))
    assert download(member, document).status_code == 403
    sweep()
    assert download(member, document).status_code == status
    assert (member.settled(document["id"])["revision"], len(member.search("refunds"))) == (0, 1)


def test_one_that_is_all_hidden_stops_serving(stored_earlier, member):
    document = stored_earlier("a.xlsx", make_workbook("", SECRET), Section(SECRET, "Payroll"))
    assert member.search("salary")
    sweep()
    now = member.settled(document["id"])
    assert (now["status"], now["revision"], now["staff_only"]) == ("failed", 1, True)
    assert not member.search("salary") and not Edition.objects.exists()


def test_one_that_cannot_be_read_again_keeps_serving_and_says_so(stored_earlier, staff):
    document = stored_earlier("a.docx", EDITED, Section(SHOWN))
    (settings.MEDIA_ROOT / Document.objects.get().original).unlink()
    sweep()
    now = staff.settled(document["id"])
    assert (
        now["staff_only"] and "could not be checked" in now["warning"] and staff.search("refunds")
    )
