"""Searching one's own chats, and the titles that they go by."""

import pytest

from tests.support.branching import edit, ids, show
from tests.support.clients import expect


def imported(client, *chats):
    def messages(texts):
        return [
            {
                "role": ("user", "assistant")[n % 2],
                "content": text,
                "created_at": "2025-01-01T00:00Z",
            }
            for n, text in enumerate(texts)
        ]

    body = [{"title": title, "messages": messages(texts)} for title, texts in chats]
    made = expect(client.post("conversations/import/", json={"conversations": body}), 201)
    return [each["id"] for each in made["conversations"]]


def search(client, words):
    return expect(client.get("conversations/search/", params={"q": words}))


def test_every_match_is_reached_once_and_a_long_chat_hides_no_other(member):
    short, _ = imported(member, ("Short", ["A kayak"]), ("Long", ["A kayak"] * 70))
    first = search(member, "kayak")
    second = expect(member.get(first["next"]))
    assert short in [each["conversation"] for each in first["results"][:4]]
    assert len({each["turn"] for each in first["results"] + second["results"]}) == 71
    assert len(first["results"]) == 50 and second["next"] is None


def test_words_are_found_across_the_title_the_question_and_the_answer(member):
    (chat,) = imported(member, ("Holiday", ["Where is the kayak?", "In the **red** shed."]))
    for words in ("holiday", "kayak shed", "holiday red"):
        assert [each["conversation"] for each in search(member, words)["results"]] == [chat]
    assert search(member, "holiday red")["results"][0]["snippet"] == "In the red shed."
    assert not search(member, "kayak canoe")["results"]
    empty = member.start(title="Plans")
    assert [each["conversation"] for each in search(member, "plans")["results"]] == [empty]


@pytest.mark.parametrize("goes_on", [False, True])
def test_the_title_follows_the_branch_that_is_shown_until_it_is_renamed(member, goes_on):
    chat = member.start()
    old = member.ask(chat, "Old question")["parent"]
    new = edit(member, chat, old, "New question")["parent"]

    def title():
        return expect(member.get(f"conversations/{chat}/"))["title"]

    for shown, name in ((old, "Old question"), (new, "New question")):
        show(member, chat, shown)
        assert title() == name
    if goes_on:
        member.ask(chat, "Next question")
    expect(member.delete(f"conversations/{chat}/turns/{new}/"))
    assert title() == ("Next question" if goes_on else "Old question")

    expect(member.patch(f"conversations/{chat}/", json={"title": "Mine"}))
    edit(member, chat, ids(member, chat)[0], "Another")
    show(member, chat, old)
    assert title() == "Mine"


def test_a_match_beyond_the_first_batch_of_chats_is_found_with_or_without_accents(member):
    chats = imported(
        member, *[(f"Chat {n}", ["Le café"] if n % 100 else ["Thé"]) for n in range(201)]
    )
    assert {each["conversation"] for each in search(member, "the")["results"]} == set(chats[::100])


def test_a_long_chat_is_paged_from_either_end(member):
    (chat,) = imported(member, ("Long", [str(n) for n in range(150)]))
    for latest, first, rest in (
        (False, range(100), range(100, 150)),
        (True, range(50, 150), range(50)),
    ):
        page = expect(member.get(f"conversations/{chat}/turns/", params={"latest": latest}))
        last = expect(member.get(page["next"]))
        assert [int(turn["content"]) for turn in page["results"]] == list(first)
        assert [int(turn["content"]) for turn in last["results"]] == list(rest)
        assert last["next"] is None
