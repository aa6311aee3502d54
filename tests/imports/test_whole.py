"""All of a history arrives, at the first import or a later one, and the rest is named."""

import json

import pytest

from conversations.doors.rest.transfer import LeftOutShape
from conversations.memory.models import RecallEntry
from conversations.transfer.imports.products.chats import LeftOut
from tests.support.clients import expect
from tests.support.erasing import address_of_turn, erased, said
from tests.support.foreign_exports import (
    claude_chat,
    claude_message,
    import_file,
    pasted,
    rich_chats,
    send,
    tool_use,
    zipped,
)
from tests.support.remembering import ask_anew, consent, facts, settle, texts

LETTER = "I live in Paris. I work at Acme."
NOTE = tool_use("artifacts", command="create", id="n", title="Reply", content="Dear Bo, of Leeds")


def letter_chat(is_whole=True):
    """Otherwise, only what the first release read of it."""
    paste, note = (pasted(LETTER), [NOTE]) if is_whole else ({}, [])
    return [
        claude_chat(
            claude_message("q", "human", "I live in Leeds.", **paste),
            claude_message("a", "assistant", "Here is a reply.", *note),
            claude_message("q2", "human", **paste),
            claude_message("a2", "assistant", "The same letter."),
        )
    ]


WHOLE = [
    f"Pasted text:\n\n{LETTER}",
    "I live in Leeds.",
    "Here is a reply.\n\n**Reply**\n\nDear Bo, of Leeds",
    f"Pasted text:\n\n{LETTER}",
    "The same letter.",
]


def only_chat(client):
    return client.user.conversations.get().pk


def test_what_is_left_out_is_counted_by_its_kind(member):
    files = {"conversations.json": rich_chats(), "projects/1.json": {}, "memories.json": []}
    job = import_file(member, zipped(files))
    assert (job["added"], job["problems"]) == ({"conversations": 3, "turns": 8}, [])
    assert set(LeftOutShape.model_fields) == set(LeftOut)
    assert {kind: count for kind, count in job["left_out"].items() if count} == {
        "pictures": 1,
        "reasoning": 2,
        "tool_steps": 2,
        "project_files": 1,
        "memory_files": 1,
    }
    again = import_file(member, zipped(files))
    assert (again["added"]["turns"], again["completed"], member.user.turns.count()) == (0, 0, 8)


def test_a_paste_is_never_taken_for_the_persons_own_words(member):
    import_file(consent(member), letter_chat())
    for _ in range(2):
        settle(member)
        found = expect(member.post("memories/search/", json={"query": "Paris Acme"}))
        assert "Leeds" in str(texts(member)) and "Paris" not in f"{texts(member)}{found}"
        expect(consent(consent(member, "off")).post("me/learn/"), 202)
    assert expect(member.get("conversations/search/?q=Paris"))["results"]


def test_a_paste_too_long_for_one_message_goes_on_in_the_next(member):
    log = "\n".join(f"Line {number}" for number in range(45_000))
    import_file(member, [claude_chat(claude_message("q", "human", "Why?", **pasted(log)))])
    *pieces, question = said(member, only_chat(member))
    assert ("".join(pieces), len(pieces), question) == (f"Pasted text:\n\n{log}", 3, "Why?")


@pytest.mark.both_profiles
def test_importing_again_puts_what_was_missing_in_its_place(member):
    import_file(consent(member), letter_chat(is_whole=False))
    chat = only_chat(member)
    member.ask(chat, "Hello")
    settle(member)
    known, since = facts(member), said(member, chat)[-2:]
    job = import_file(member, letter_chat())
    assert (job["added"]["turns"], job["completed"]) == (2, 1)
    assert said(member, chat) == [*WHOLE, *since]
    assert not member.user.turns.filter(off_branch=True)
    settle(member)
    assert facts(member) == known and not RecallEntry.objects.filter(embedder="")
    assert "Leeds" in ask_anew(member, "Where do I live?")["content"]
    assert member.ask(chat, "Thanks")["status"] == "complete"

    import_file(member, letter_chat(is_whole=False))
    assert said(member, chat)[:5] == WHOLE


def test_importing_again_brings_no_part_of_what_was_deleted(member):
    import_file(member, letter_chat(is_whole=False))
    erased(member, address_of_turn(member, only_chat(member), 0))
    job = import_file(member, letter_chat())
    assert (job["deleted"]["turns"], said(member, only_chat(member))) == (3, WHOLE[3:])


def test_importing_again_does_not_repeat_what_was_forgotten(member):
    import_file(consent(member), letter_chat(is_whole=False))
    settle(member)
    erased(member, f"memories/{facts(member)[0]['id']}/")
    job = import_file(member, letter_chat())
    assert (job["completed"], job["left_out"]["additions"]) == (0, 1)
    assert "Dear Bo" not in str(said(member, only_chat(member)))


MANIFEST = {"total_files": 1, "data_files": [{"export_url": "https://files.example/1"}]}
PORTAL = {"report.html": "", "User Online Activity/Conversations__a-chatgpt-0001.zip": ""}


@pytest.mark.parametrize(
    ("content", "advice"),
    [(json.dumps(MANIFEST).encode(), "conversations-000.zip"), (zipped(PORTAL), "inside this one")],
    ids=["Claude's manifest", "OpenAI's portal"],
)
def test_a_wrapper_is_refused_with_what_to_import_instead(member, content, advice):
    assert advice in expect(send(member, content), 400)["detail"]
