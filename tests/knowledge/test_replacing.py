from datetime import timedelta

import pytest
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from knowledge.models import Document, Edition
from tests.knowledge.test_documents import NEW, OLD, found, release
from tests.sample_files import make_pdf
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
    assert expect(replace(staff, document, "new.pdf", pdf)) == now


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
    counts = {"ready": 3, "pending": 2, "failed": 0, "reembedding": {"done": 3, "total": 5}}
    assert expect(staff.get("documents/progress/")) == counts
    waiting = expect(staff.get(f"documents/{stale[0]}/"))
    assert waiting["searchable"] and waiting["reembedding"]
    release()
    assert not any(staff.settled(document)["reembedding"] for document in stale)
    assert expect(staff.get("documents/progress/"))["reembedding"] is None
