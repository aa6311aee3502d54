import errno
import uuid
from datetime import timedelta
from unittest import mock

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from conversations.governance.erasure.sources import REMOVED
from knowledge.library.documents import add_document
from knowledge.models import Document, Edition, IndexState, Passage, Term
from knowledge.parsers import MAX_FILE_BYTES
from ragchat.base.errors import TooLarge
from ragchat.base.jobs import MAX_ATTEMPTS
from ragchat.inference.configured import embedder
from tests.sample_files import make_pdf
from tests.support.clients import expect
from tests.support.jobs import drain, sweep
from tests.support.traces import files_holding, new_marker, tables_holding

pytestmark = pytest.mark.both_profiles

OLD, NEW = "Refunds take 9 days.", "Refunds take 2 days."


def found(client, query="refunds"):
    return [result["text"] for result in client.search(query)]


def add_held(filename, text, **state):
    """A pending document that workers leave alone until it is released."""
    with transaction.atomic():
        document, _ = add_document(filename, ContentFile(text.encode()), None)
        Document.objects.update(lease_until=timezone.now() + timedelta(hours=1), **state)
    return document.pk


def release():
    Document.objects.update(lease_until=None)
    sweep()


def test_the_same_bytes_change_nothing_and_new_ones_keep_the_id(staff):
    document = staff.add("refunds.txt", OLD)
    assert (document["status"], document["error"]) == ("ready", "")
    assert expect(staff.upload("refunds.txt", OLD)) == document | {"replaced": False}
    old_file = settings.MEDIA_ROOT / Document.objects.get().file
    assert staff.add("refunds.txt", NEW)["id"] == document["id"]
    assert found(staff) == [NEW]
    assert not old_file.exists()
    assert [each["id"] for each in expect(staff.get("documents/"))["results"]] == [document["id"]]


def test_the_old_version_serves_while_the_new_one_is_a_pending_job(make_client):
    admin = make_client("admin")
    admin.add("refunds.txt", OLD)
    add_held("refunds.txt", NEW)
    assert (found(admin), expect(admin.get("status/"))["pending_jobs"]) == ([OLD], 1)
    release()
    assert expect(admin.get("status/"))["pending_jobs"] == 0
    assert found(admin) == [NEW]
    assert [passage.text for passage in Passage.objects.all()] == [NEW]


def test_a_replacement_that_fails_says_why_and_the_old_version_serves(staff):
    staff.add("refunds.pdf", make_pdf(["Opening hours are nine to five.", OLD]))
    failed = staff.add("refunds.pdf", b"%PDF-1.7 and then nothing")
    assert failed["status"] == "failed" and "PDF" in failed["error"]
    best = staff.search("refunds")[0]
    assert (best["text"], best["page"], best["document_id"]) == (OLD, 2, failed["id"])


def test_a_document_that_keeps_killing_workers_fails_and_can_be_retried(staff):
    document = add_held("refunds.txt", NEW, attempts=MAX_ATTEMPTS)
    release()
    assert "interrupted 3 times" in staff.settled(document)["error"]
    assert expect(staff.post(f"documents/{document}/retry/"), 202)["status"] == "pending"
    assert (staff.settled(document)["error"], found(staff)) == ("", [NEW])
    assert staff.post(f"documents/{document}/retry/").status_code == 409


def test_tries_that_a_full_disk_ended_are_not_counted(staff):
    document = add_held("refunds.txt", NEW)
    no_room = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch("knowledge.ingestion.editions.add_passages", side_effect=no_room) as adding:
        for _ in range(MAX_ATTEMPTS + 1):
            release()
    assert adding.call_count == MAX_ATTEMPTS + 1
    release()
    assert (staff.settled(document)["status"], found(staff)) == ("ready", [NEW])


def test_what_can_be_refused_at_once_is(staff):
    for response, words in [
        (staff.upload("tool.exe", b"MZ"), "not supported"),
        (staff.upload("empty.txt", b""), "empty"),
        (staff.post("documents/", files={"filename": (None, "a.txt")}), "No file"),
        (
            staff.post("documents/", files={"file": ("a.txt", NEW)}, data={"filename": "a" * 600}),
            "name",
        ),
        (staff.upload("a.txt", NEW, collection=str(uuid.uuid4())), "collection"),
        (staff.upload("a.txt", NEW, collection="general"), "collection"),
    ]:
        assert words in expect(response, 400)["detail"]
    huge = ContentFile(b"x")
    huge.size = MAX_FILE_BYTES + 1
    with pytest.raises(TooLarge, match="100 MB"):
        add_document("huge.txt", huge, None)
    assert not Document.objects.exists()


def test_what_cannot_be_stored_is_cleaned_and_the_rest_is_searchable(member, add_documents):
    text = "Refunds\x00 are paid to the card <|endoftext|> that was used for the order."
    add_document("re\x00funds\udcff.txt", ContentFile(text.encode()), None)
    add_documents({})
    (result,) = member.search("refunds\x00 <|endoftext|>")
    assert (result["filename"], result["text"]) == ("refunds.txt", text.replace("\x00", ""))


@pytest.mark.parametrize("text", ["\u200b\u200b", "---\n"])
def test_a_file_with_nothing_to_read_is_not_left_to_be_tried_again(staff, text):
    assert "interrupted" not in staff.add("blank.txt", text)["error"]


def test_a_search_is_checked(member):
    for fields in [{"query": ""}, {"k": 0}, {"k": 51}, {"history": [{"role": "judge"}]}]:
        refusal = member.post("search/", json={"query": "refunds"} | fields)
        assert next(iter(fields)) in expect(refusal, 400)["detail"]


def test_a_colleague_deletes_a_document_and_nothing_of_it_is_left(staff, member, make_client):
    marker, conversation = new_marker(), member.start()
    document = staff.add("refunds.txt", f"Refunds take 9 days at {marker}.")
    assert marker in member.ask(conversation, "How long do refunds take?")["content"]
    assert tables_holding(marker) >= {"knowledge_passage", "knowledge_term"}
    assert files_holding(marker)
    colleague, address = make_client("staff"), f"documents/{document['id']}/"
    preview = expect(colleague.delete(address, params={"preview": "true"}))["erased"]
    assert len(found(member)) == 1

    receipt = expect(colleague.delete(address))["erased"]
    gone = ("documents", "passages", "answers", "quotes", "sources", "traces")
    assert receipt == preview == dict.fromkeys(gone, 1)
    answer = member.turns(conversation)[1]
    assert (answer["content"], answer["sources"], found(member)) == (REMOVED, [], [])
    assert not any(model.objects.exists() for model in (Document, Edition, Passage, Term))
    assert IndexState.objects.values_list("passages", "terms").get() == (0, 0)
    assert not tables_holding(marker)
    assert not files_holding(marker)
    assert colleague.delete(address).status_code == 404


def test_a_document_deleted_while_it_is_indexed_never_appears(make_client, monkeypatch):
    admin, embed, receipts = make_client("admin"), embedder().embed_passages, []
    text = "".join(f"# Rule {n}\n\nRefunds, part {n}.\n\n" for n in range(2000))
    address = f"documents/{expect(admin.upload('rules.md', text), 202)['id']}/"

    def delete_once_begun(texts):
        if not receipts and expect(admin.get(address))["progress"]:
            receipts.append(expect(admin.delete(address)))
        return embed(texts)

    monkeypatch.setattr(embedder(), "embed_passages", delete_once_begun)
    drain()
    assert 0 < receipts[0]["erased"]["passages"] < 2000
    admin.add("refunds.txt", NEW)
    assert found(admin) == [passage.text for passage in Passage.objects.all()] == [NEW]
