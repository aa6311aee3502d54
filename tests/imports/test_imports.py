import io
import json
import tracemalloc
from datetime import UTC, datetime

import pytest

from conversations.models import Import, ImportPiece
from conversations.transfer.imports import jobs, json_list
from ragchat.audit.models import AuditEntry
from ragchat.base.jobs import claim_next
from tests.support.clients import expect
from tests.support.erasing import erased, said
from tests.support.foreign_exports import (
    CLAUDE_ROOT,
    NOON,
    gpt_chat,
    import_file,
    node,
    plain_chat,
    send,
    split_export,
    zipped,
)
from tests.support.jobs import sweep
from tests.support.remembering import consent, settle, texts
from tests.support.traces import files_holding, new_marker, tables_holding


def counts(job):
    return [tuple(job[how].values()) for how in ("added", "already_here", "skipped", "broken")]


def by_title(client):
    return {each["title"]: each for each in expect(client.get("conversations/"))["results"]}


def waiting_import(user, content):
    return jobs.start_import(user, io.BytesIO(content), len(content))


def test_a_split_export_with_a_hidden_node_and_a_broken_chat_loads_the_rest(member):
    job = import_file(member, split_export())
    assert (job["status"], job["progress"], job["error"]) == ("ready", 100, "")
    assert counts(job) == [(3, 6), (0, 0), (0, 2), (1, 0)]
    assert job["problems"] == [
        'conversations-001.json, conversation 1: its "mapping" is missing or damaged.'
    ]
    chats = by_title(member)
    assert set(chats) == {"Bread", "Tea", "Will it rain?"}
    assert said(member, chats["Bread"]["id"]) == ["How do I bake bread?", "Slowly."]
    assert chats["Tea"]["created_at"] == datetime.fromtimestamp(NOON, UTC).isoformat()
    assert chats["Tea"]["updated_at"] == datetime.fromtimestamp(NOON + 60, UTC).isoformat()
    logged = AuditEntry.objects.get(action="conversations.imported", subject_id=member.user.pk)
    assert logged.details == {"conversations": 3, "turns": 6}
    assert not ImportPiece.objects.filter(owner=member.user)

    assert counts(import_file(member, split_export())) == [(0, 0), (3, 6), (0, 2), (1, 0)]
    assert member.user.turns.count() == 6 and by_title(member) == chats


def test_two_people_can_import_the_same_export(member, make_client):
    for client in (member, make_client()):
        assert counts(import_file(client, [plain_chat("a", "Hi", "Hello")]))[0] == (1, 2)


def test_branches_are_kept_and_the_one_shown_there_is_shown(member):
    chat = gpt_chat(
        "c",
        node("q", "root", "user", {"content_type": "image_asset_pointer"}, "What is this?"),
        node("think", "q", "assistant", kind="thoughts"),
        node("call", "think", "assistant", "search('x')", recipient="web"),
        node("result", "call", "tool", "A result"),
        node("a1", "result", "assistant", "A heron."),
        node("a2", "q", "assistant", "A stork."),
        node("q2", "root", "user", "What bird is this?"),
        shown="a1",
    )
    chat["mapping"] = dict(reversed(chat["mapping"].items()))
    assert counts(import_file(member, [chat]))[::2] == [(1, 4), (0, 3)]
    assert said(member, by_title(member)["A chat"]["id"]) == ["What is this?", "A heron."]
    assert [
        (turn.content, turn.parent and turn.parent.content, turn.off_branch)
        for turn in member.user.turns.order_by("number")
    ] == [
        ("What is this?", None, False),
        ("A heron.", "What is this?", False),
        ("A stork.", "What is this?", True),
        ("What bird is this?", None, True),
    ]


def test_a_newer_export_adds_only_what_is_new_and_spares_what_was_said_here(member):
    def export(*more):
        return [plain_chat(key, "One", "Two", *more, title=key) for key in ("idle", "used")]

    import_file(member, export())
    idle, used = (by_title(member)[key]["id"] for key in ("idle", "used"))
    member.ask(used, "Hello")
    job = import_file(member, [*export("Three", "Four"), plain_chat("new", "Five")])
    assert counts(job)[:2] == [(1, 5), (2, 4)]
    assert said(member, idle) == ["One", "Two", "Three", "Four"]
    assert said(member, used)[:3] == ["One", "Two", "Hello"]
    aside = member.user.turns.filter(conversation=used, off_branch=True).order_by("number")
    assert [turn.content for turn in aside] == ["Three", "Four"]
    assert erased(member, f"conversations/{used}/")["turns"] == 6


def test_claudes_export_is_read_with_or_without_parents_and_learned_from(member):
    def message(key, sender, text, minute, **fields):
        at = f"2025-03-14T09:{minute:02}:00.000000Z"
        return {"uuid": key, "sender": sender, "text": text, "created_at": at, **fields}

    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Try the river."}]
    branched = [
        message("q", "human", "Where can I walk?", 0, parent_message_uuid=CLAUDE_ROOT),
        message("a", "assistant", "Anywhere.", 1, parent_message_uuid="q"),
        message("b", "assistant", "Hm. Try the river.", 2, parent_message_uuid="q", content=blocks),
    ]
    older = [message("q", "human", "I live in Leeds.", 0), message("a", "assistant", "Good.", 1)]
    listed = [
        {"uuid": "1", "name": "Walks", "chat_messages": branched},
        {"uuid": "2", "name": "Home", "chat_messages": older},
        {"uuid": "3", "name": "", "chat_messages": []},
    ]
    job = import_file(consent(member), zipped({"conversations.json": listed, "users.json": []}))
    assert counts(job) == [(2, 5), (0, 0), (1, 0), (0, 0)]
    chats = by_title(member)
    assert said(member, chats["Walks"]["id"]) == ["Where can I walk?", "Try the river."]
    assert said(member, chats["Home"]["id"]) == ["I live in Leeds.", "Good."]
    assert chats["Walks"]["updated_at"] == "2025-03-14T09:02:00+00:00"
    settle(member)
    assert "Leeds" in str(texts(member))


def test_damage_is_named_and_costs_only_what_it_touches(member):
    circle = gpt_chat("circle", node("a", "b", "user", "A"), node("b", "a", "assistant", "B"))
    odd = gpt_chat("odd", node("\udc00", "root", "user", "Half \ud83d\x00", create_time=1e30))
    odd["mapping"] = {"q": odd["mapping"]["\udc00"]}
    long = plain_chat("long", "x" * 200_001)
    cut = json.dumps([plain_chat("kept", "Kept"), plain_chat("lost", "Lost")])[:-40]
    files = {"conversations-0.json": cut, "conversations-1.json": [circle, 7, odd, long]}
    job = import_file(member, zipped(files))
    assert counts(job) == [(3, 4), (0, 0), (0, 0), (2, 1)]
    causes = ["after conversation 1: it is cut short", "circle", "not a conversation"]
    assert all(cause in problem for cause, problem in zip(causes, job["problems"], strict=True))
    assert {turn.content[:5] for turn in member.user.turns.all()} == {"Kept", "Half", "xxxxx", "x"}


@pytest.mark.parametrize("layout", ["[{},{},{}]", "{}\n{}\n{}\n"])
def test_a_conversation_past_a_limit_or_not_json_costs_only_itself(member, monkeypatch, layout):
    monkeypatch.setattr(json_list, "MAX_ITEM_CHARACTERS", 8192)
    chats = [plain_chat("long", "x" * 9000), plain_chat("kept", "Kept")]
    long, kept = map(json.dumps, chats)
    job = import_file(member, layout.format(long, '{"mapping": oops}', kept).encode())
    assert counts(job) == [(1, 1), (0, 0), (0, 0), (2, 0)]
    causes = ["conversation 1: it has over 8,192", "conversation 2: it is cut short, or is not"]
    assert all(cause in problem for cause, problem in zip(causes, job["problems"], strict=True))


def test_a_file_that_was_not_read_to_its_end_is_named_before_other_problems(member):
    cut = json.dumps([plain_chat("kept", "Kept"), *[7] * 25, plain_chat("lost", "Lost")])[:-40]
    first = import_file(member, cut.encode())["problems"][0]
    assert "after conversation 26" in first and "The rest of this file was not read" in first


@pytest.mark.parametrize("content", [b"[]", b'[{"name": "A shopping list"}]', b"[nonsense"])
def test_a_list_of_something_else_fails_and_says_so(member, content):
    job = import_file(member, content)
    assert job["status"] == "failed" and "No conversation" in job["error"]
    assert not member.user.conversations.exists()


def test_an_upload_waits_encrypted_and_counts_as_pending(member, make_client):
    marker = new_marker()
    job = waiting_import(member.user, json.dumps([plain_chat("a", marker)]).encode())
    assert marker.encode() in job.pieces.get().content
    assert not tables_holding(marker) and not files_holding(marker)
    assert expect(make_client("admin").get("status/"))["pending_jobs"] >= 1
    assert "still running" in expect(send(member, b"[]"), 409)["detail"]
    jobs.abandon_imports()
    assert not job.pieces.exists()
    assert "interrupted" in member.ended(f"me/imports/{job.pk}/")["error"]


def test_an_import_goes_on_after_a_crash_with_true_counts(member, pass_time):
    chats = [plain_chat(str(number), "Question", "Answer") for number in range(100)]
    job = waiting_import(member.user, json.dumps(chats).encode())
    items = jobs._items(jobs.listings_in(jobs.stored_upload(job)), job.owner_id)
    jobs._store(claim_next(Import.pending()), next(jobs._batches(items)))
    part = expect(member.get(f"me/imports/{job.pk}/"))
    assert 0 < part["added"]["conversations"] == member.user.conversations.count() < 100
    pass_time(minutes=10)
    sweep()
    assert counts(member.ended(f"me/imports/{job.pk}/"))[:2] == [(100, 200), (0, 0)]


def test_an_upload_that_was_not_stored_whole_is_cleared_up(member):
    job = waiting_import(member.user, b"[" + b" " * 300_000 + b"]")
    job.pieces.filter(number=1).delete()
    sweep()
    assert "interrupted" in member.ended(f"me/imports/{job.pk}/")["error"]
    assert not job.pieces.exists()


def test_memory_does_not_grow_with_the_export(make_user):
    chats = [plain_chat(str(n), "Hello") | {"unused": "x" * 300_000} for n in range(100)]
    job = waiting_import(make_user(), json.dumps(chats).encode())
    tracemalloc.start()
    jobs.run_next()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    job.refresh_from_db()
    assert job.counts["added.conversations"] == 100
    assert peak < job.size / 5


def test_a_branch_that_ends_in_a_message_left_out_goes_on_to_the_other_answer(member):
    chat = gpt_chat(
        "c",
        node("q", "root", "user", "Draw a heron."),
        node("words", "q", "assistant", "A grey bird on one leg."),
        node("picture", "q", "assistant", {"content_type": "image_asset_pointer"}),
    )
    import_file(member, [chat])
    shown = said(member, by_title(member)["A chat"]["id"])
    assert shown == ["Draw a heron.", "A grey bird on one leg."]
    assert not member.user.turns.filter(off_branch=True)
