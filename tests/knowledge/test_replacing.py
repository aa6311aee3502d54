from datetime import timedelta

import pytest
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from knowledge.models import Document, Edition
from ragchat.backup.uploads import uploads_in_use
from tests.knowledge.test_documents import NEW, OLD, found, release
from tests.sample_files import make_locked_pdf, make_pdf
from tests.support.clients import expect

pytestmark = pytest.mark.both_profiles


def replace(client, document, filename, content):
    return client.post(f"documents/{document['id']}/replace/", files={"file": (filename, content)})


def test_a_file_of_another_name_and_type_takes_a_documents_place(staff):
    document = staff.add("refunds.txt", OLD, tags=["policy"])
    old_file, pdf = settings.MEDIA_ROOT / Document.objects.get().file, make_pdf([NEW])
    expect(replace(staff, document, "new.pdf", pdf), 202)
    now = staff.settled(document["id"])
    assert (now["filename"], now["tags"], found(staff)) == ("new.pdf", ["policy"], [NEW])
    passages = expect(staff.get(f"documents/{document['id']}/passages/"))["results"]
    assert passages == [{"position": 0, "page": 1, "heading": "", "text": NEW}]
    assert not old_file.exists()
    assert expect(replace(staff, document, "new.pdf", pdf)) == now | {"replaced": False}


def test_the_old_file_serves_until_the_new_one_is_ready_and_stays_if_it_fails(staff, member):
    good, better = make_pdf([OLD]), make_pdf([NEW])
    document = staff.add("refunds.pdf", good)
    address = f"documents/{document['id']}/file/"
    assert expect(staff.upload("refunds.pdf", make_locked_pdf()), 202)["replaced"]
    assert member.get(address).content == good
    failed = staff.settled(document["id"])
    assert "password" in failed["error"] and failed["revision"] == 0
    assert (member.get(address).content, found(member)) == (good, [OLD])
    assert len(uploads_in_use()) == 2

    assert expect(replace(staff, document, "refunds.docx", b"Not Word"), 202)["replaced"]
    assert staff.settled(document["id"])["status"] == "failed"
    assert 'filename="refunds.pdf"' in member.get(address).headers["Content-Disposition"]

    replace(staff, document, "refunds.pdf", better)
    assert staff.settled(document["id"])["revision"] == 1
    assert (member.get(address).content, found(member)) == (better, [NEW])
    assert [file.read_bytes() for file in settings.MEDIA_ROOT.iterdir()] == [better]


def test_erasing_takes_the_file_that_serves_and_the_one_that_failed(staff):
    staff.add("refunds.pdf", make_pdf([OLD]))
    document = staff.add("refunds.pdf", make_locked_pdf())
    assert len(list(settings.MEDIA_ROOT.iterdir())) == 2
    expect(staff.delete(f"documents/{document['id']}/"))
    assert not list(settings.MEDIA_ROOT.iterdir())


def test_only_other_text_is_a_new_revision(staff):
    texts = [f"# Refunds\n\n{OLD}", f"Refunds\r\n===\r\n*{OLD}*", f"# Returns\n\n{OLD}", NEW]
    assert [staff.add("refunds.md", text)["revision"] for text in texts] == [0, 0, 1, 2]


def test_a_replacement_cannot_take_another_documents_name(staff):
    document, _ = staff.add("refunds.txt", OLD), staff.add("hours.txt", "We open at nine.")
    files = set(settings.MEDIA_ROOT.iterdir())
    assert "same name" in expect(replace(staff, document, "hours.txt", NEW), 409)["detail"]
    assert staff.settled(document["id"]) == document
    assert set(settings.MEDIA_ROOT.iterdir()) == files


def test_a_change_of_embedder_has_one_overall_count(staff, shop):
    stale = [shop["late.txt"].pk, shop["how.txt"].pk]
    with transaction.atomic():
        Edition.objects.filter(document__in=stale).update(embedder="an earlier one")
        held = timezone.now() + timedelta(hours=1)
        Document.objects.filter(pk__in=stale).update(status="pending", lease_until=held)
    counts = {"ready": 3, "pending": 2, "failed": 0, "held": 0}
    counts["reembedding"] = {"done": 3, "total": 5}
    assert expect(staff.get("documents/progress/")) == counts
    waiting = expect(staff.get(f"documents/{stale[0]}/"))
    assert waiting["searchable"] and waiting["reembedding"]
    release()
    assert not any(staff.settled(document)["reembedding"] for document in stale)
    assert expect(staff.get("documents/progress/"))["reembedding"] is None
