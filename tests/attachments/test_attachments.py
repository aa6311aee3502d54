import io
import zipfile
from base64 import b64decode
from datetime import timedelta
from uuid import UUID

import pytest
from django.core.files import File
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from conversations.answering import attached
from conversations.answering.attached import STILL_READING, UNREADABLE
from conversations.attachments.attaching import MAX_FILES, MAX_MEGABYTES, attach
from conversations.attachments.reading import embed_attachments_again
from conversations.attachments.searching import take_up_files
from conversations.governance.erasure.sources import REMOVED
from conversations.governance.models import Hold
from conversations.models import Attachment, AttachmentPiece, Conversation
from knowledge.models import Collection, Passage
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.erasing import decrypted_holding, erased, said
from tests.support.exports import export_of
from tests.support.jobs import drain, sweep
from tests.support.remembering import ask_anew, consent, settle
from tests.support.traces import files_holding, new_marker, tables_holding, watching_redis

LEASE = """# Rent
The rent is 950 pounds a month, due on the first day.

# Pets
The tenant may keep one cat, but no dogs.

# Notice
Either side may end the lease with two months of notice.
"""
RENT = "How much is the rent?"


@pytest.fixture
def lease(member):
    conversation = member.start()
    attachment = member.attach(conversation, "lease.md", LEASE)
    assert (attachment["status"], attachment["progress"]) == ("ready", 100)
    return conversation, attachment["id"]


def held_by_a_worker(user, conversation, attempts=1):
    with transaction.atomic():
        pk = attach(user, UUID(conversation), "lease.md", File(io.BytesIO(LEASE.encode()))).pk
        row = Attachment.objects.filter(pk=pk)
        row.update(attempts=attempts, lease_until=timezone.now() + timedelta(hours=1))
    return row


def test_a_file_is_quoted_and_cited_where_there_are_no_documents(member, make_client, lease):
    conversation, attachment = lease
    answer = member.ask(conversation, RENT)
    assert "950 pounds" in answer["content"] and answer["mode"] == "quoted"
    wanted = {"document_id": None, "attachment_id": attachment, "filename": "lease.md"}
    assert answer["sources"][0].items() >= (wanted | {"heading": "Rent", "cited": True}).items()
    assert "one cat" in member.ask(conversation, "What does the file say about pets?")["content"]
    assert member.ask(conversation, "Do you ship to Peru?")["declined"]
    assert ask_anew(member, RENT)["declined"] and ask_anew(make_client(), RENT)["declined"]
    assert not member.search(RENT) and not Passage.objects.exists()


def test_files_and_documents_are_searched_together(member, asker, model, shop, lease):
    conversation, attachment = lease
    Collection.objects.create(name="Closed", restricted=True)  # so that access is checked
    assert member.ask(conversation, "How long do refunds take?")["sources"][0]["document_id"]
    model.script(Reply(["It is 950 pounds [1]."]))
    answer = asker.ask(conversation, RENT)
    assert [s["attachment_id"] for s in answer["sources"] if s["cited"]] == [attachment]
    assert "950 pounds a month" in model.requests[-1]["messages"][-1]["content"]
    asker.ask(conversation, "And when is it due?")
    assert "It is 950 pounds" in str(model.requests[-1]["messages"][:-1])


def test_a_question_that_points_at_the_file_gets_it_to_the_model(asker, model, shop, lease):
    answer = asker.ask(lease[0], "Is there anything unusual in the attached file?")
    assert answer["mode"] == "model" and answer["sources"][0]["attachment_id"] == lease[1]


def test_a_summary_gets_the_whole_of_a_short_file_in_order(member, asker, model, shop, lease):
    quoted = member.ask(lease[0], "Summarise this")
    assert [s["heading"] for s in quoted["sources"] if s["cited"]] == ["Rent", "Pets", "Notice"]
    assert "two months" in quoted["content"] and not quoted["notice"]
    written = asker.ask(lease[0], "Summarise this file")
    assert [s["heading"] for s in written["sources"]] == ["Rent", "Pets", "Notice"]
    assert (written["mode"], written["notice"]) == ("model", "")


def test_a_summary_of_a_long_file_spans_it_and_says_how_much_was_read(asker, model):
    conversation, filler = asker.start(), "The committee met and talked at length. " * 20
    text = "\n".join(f"# Part {number}\n{filler}\n" for number in range(1, 61))
    asker.attach(conversation, "minutes.md", text)
    answer = asker.ask(conversation, "What is this document about?")
    headings = [source["heading"] for source in answer["sources"]]
    assert (headings[0], headings[-1]) == ("Part 1", "Part 60") and len(headings) > 5
    assert f"read {len(headings)} of 60 passages" in answer["notice"]


def test_a_question_waits_for_a_file_that_is_being_read(member):
    conversation = member.start()
    expect(member.try_attaching(conversation, "lease.md", LEASE), 202)
    with member.socket(conversation) as socket:
        socket.send("ask", content=RENT)
        socket.until("started")
        drain()
        assert "950 pounds" in socket.until("done")[-1]["turn"]["content"]


def test_a_file_outlives_its_worker_and_questions_meanwhile_are_told(
    member, make_client, monkeypatch
):
    monkeypatch.setattr(attached, "WAIT_SECONDS", 0)
    questions = {member.start(): "Summarise this file", member.start(): RENT}
    rows = [held_by_a_worker(member.user, conversation) for conversation in questions]
    assert expect(make_client("admin").get("status/"))["pending_jobs"] >= 2
    summary, rent = map(member.ask, questions, questions.values())
    assert summary["notice"] == rent["notice"] == STILL_READING and not summary["sources"]
    rows[0].update(lease_until=timezone.now())
    rows[1].update(lease_until=timezone.now(), attempts=3)
    sweep()
    assert rows[0].get().passages.count() == 3
    assert "interrupted 3 times" in rows[1].get().error


def test_a_file_that_cannot_be_used_says_why(member):
    conversation = member.start()
    for name, content, status, cause in [
        ("film.mp4", b"x", 400, "not supported"),
        ("empty.txt", b"", 400, "empty"),
        ("large.txt", b"x" * (MAX_MEGABYTES * 2**20 + 1), 413, f"{MAX_MEGABYTES} MB"),
    ]:
        assert cause in expect(member.try_attaching(conversation, name, content), status)["detail"]
    damaged = member.attach(conversation, "cut.pdf", b"%PDF-1.7\n")
    assert damaged["status"] == "failed" and "damaged" in damaged["error"]
    assert member.ask(conversation, "Summarise this file")["notice"] == UNREADABLE
    other = member.ask(conversation, "How long does it take to get a refund?")
    assert other["declined"] and other["notice"] == UNREADABLE
    parts = "\n".join(f"# Part {number}\nWords.\n" for number in range(2001))
    assert "2,000 passages" in member.attach(conversation, "long.md", parts)["error"]
    for _ in range(MAX_FILES - 2):
        expect(member.try_attaching(conversation, "a.txt", "A note."), 202)
    full = expect(member.try_attaching(conversation, "a.txt", "A note."), 409)
    assert f"up to {MAX_FILES} files" in full["detail"]


@pytest.mark.both_profiles
@pytest.mark.parametrize("address", ["{0}/attachments/{1}/", "{0}/turns/", "{0}/"])
def test_nothing_of_a_file_is_readable_and_erasure_leaves_nothing(member, address):
    conversation, marker = member.start(), new_marker()
    with watching_redis() as commands:
        text = f"# {marker}\nThe rent is 950 pounds, paid to {marker}."
        attachment = member.attach(conversation, f"{marker}.md", text)["id"]
        assert marker in member.ask(conversation, RENT)["content"]
    assert len(decrypted_holding(member.user, marker)) == 5
    assert not tables_holding(marker) and not files_holding(marker) and marker not in str(commands)
    receipt = erased(member, "conversations/" + address.format(conversation, attachment))
    assert (receipt["attachments"], receipt["sources"]) == (1, 1)
    assert not decrypted_holding(member.user, marker)
    if "attachments" in address:
        assert said(member, conversation) == [RENT, REMOVED]
        assert member.ask(conversation, RENT)["declined"]


def test_answers_after_a_file_are_not_recalled_elsewhere(member, asker, model, lease):
    consent(asker)
    model.script(Reply(["The rent is 950 pounds a month [1]."]), Reply(["Rent: 950 pounds."]))
    asker.ask(lease[0], RENT)
    settle(member)
    erased(member, f"conversations/{lease[0]}/attachments/{lease[1]}/")
    asker.ask(lease[0], "Say it more briefly")
    settle(member)
    found = expect(member.post("memories/search/", json={"query": RENT}))["results"]
    assert {each["text"] for each in found} == {RENT, "Say it more briefly"}
    assert "950" not in ask_anew(member, RENT)["content"]


def test_a_file_is_exported_and_kept_under_a_hold(member, lease):
    conversation, attachment = lease
    member.ask(conversation, RENT)
    export = export_of(member)
    (row,) = export.rows("attachments")
    assert row["filename"] == "lease.md" and export.files[row["path"]] == LEASE
    source = export.rows("turns")[1]["sources"][0]
    assert (source["attachment"], source["withheld"]) == (attachment, False)

    Hold.objects.create(owner=member.user)
    expect(member.delete(f"conversations/{conversation}/attachments/{attachment}/"), 202)
    assert member.ask(conversation, RENT)["declined"]
    export = export_of(member)
    held = {row["table"]: row["content"] for row in export.rows("held")}
    assert held["conversations.Attachment"]["filename"] == "lease.md"
    assert b64decode(held["conversations.AttachmentPiece"]["content"]).decode() == LEASE
    assert "950" in held["conversations.Source"]["text"] and not export.rows("attachments")


def test_a_file_of_many_pieces_comes_back_whole(member):
    content = bytes(range(256)) * 3000
    attachment = member.attach(member.start(), "scan.pdf", content)["id"]
    assert AttachmentPiece.objects.filter(attachment=attachment).count() == 3
    archive = zipfile.ZipFile(io.BytesIO(member.get("me/export/").content))
    assert archive.read(f"files/{attachment}.pdf") == content


def test_another_embedders_vectors_are_unused_until_they_are_made_again(member, lease):
    row = Attachment.objects.filter(pk=lease[1])
    embedder = row.get().embedder
    row.update(embedder="another")
    for passage in row.get().passages.all():
        passage.vector = bytes(20)
        passage.save()
    assert "950 pounds" in member.ask(lease[0], RENT)["content"]
    embed_attachments_again()
    assert row.get().embedder == embedder
    assert [len(each.vector) for each in row.get().passages.all()] == [768] * 3


def test_a_conversation_without_files_costs_no_query(make_user):
    conversation = Conversation.objects.create(owner=make_user())
    with CaptureQueriesContext(connection) as queries:
        assert take_up_files(conversation) == []
    assert not queries.captured_queries
