"""What is remembered shapes answers, and the person can see how."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.answering.exchange import Draft
from conversations.answering.remembering.marks import MemoryMarks
from tests.support.clients import expect
from tests.support.remembering import ask_anew, consent, imported, sent_for, tell

STATES = ("California", "Ohio", "Oregon", "Texas", "Vermont")
LEAVE = "what family leave does my state offer?"


def add(client, *texts):
    return [expect(client.post("memories/", json={"text": text}), 201) for text in texts]


def previewed(client, query):
    preview = expect(client.post("memories/preview/", json={"query": query}))
    return [each["id"] for each in (*preview["standing"], *preview["relevant"])]


@pytest.fixture
def states(add_documents):
    sections = (
        f"# {state}\n\nStaff in {state} get {n + 6} weeks of paid family leave.\n\n"
        for n, state in enumerate(STATES)
    )
    add_documents({"leave.md": "".join(sections)})


def test_the_profile_has_ordinary_facts_and_the_preview_agrees(talker, model):
    add(talker, "I keep bees", "My staff number is 4410293", "I have asthma")
    answer = ask_anew(talker, "When does the canteen open?")
    system = model.requests[-1]["messages"][0]["content"]
    assert "bees" in system and "4410293" not in str(model.requests) and "asthma" not in system
    assert previewed(talker, "When does the canteen open?") == [m["id"] for m in answer["memories"]]
    assert "4410293" in sent_for(talker, model, "What is my staff number?")


def test_what_no_fact_was_made_of_still_reaches_the_prompt(talker, model):
    imported(talker, *[f"Is room {n} free on Friday?" for n in range(40)])
    tell(talker, "based out of Leeds btw, so which public holidays apply to me?")
    assert "Leeds" in sent_for(talker, model, "what town do i work from")
    listed = ask_anew(talker, "what do you know about me?")["content"]
    assert "I can recall what you said in 3 other" in listed and "know nothing" not in listed


def test_with_no_model_own_words_are_quoted_newest_first(person):
    imported(person, "i'm on the billing team", at="2024-01-05T09:00:00Z")
    imported(person, "they moved me to the logistics team", at="2024-06-01T09:00:00Z")
    assert ask_anew(person, "what team am i on")["content"].split("\n\n") == [
        "On 1 June 2024 you said: “they moved me to the logistics team”",
        "On 5 January 2024 you said: “i'm on the billing team”",
    ]


@pytest.mark.parametrize("state", ["Oregon", "Texas"])
def test_what_is_known_steers_the_search(person, states, model_server, model, state):
    tell(person, f"I live in {state}")
    answer = ask_anew(person, LEAVE)
    assert state in answer["sources"][0]["text"]
    assert [(m["text"], m["used"]) for m in answer["memories"]] == [(f"I live in {state}", True)]
    assert (
        "Ohio" in ask_anew(person, "what family leave would i get in ohio?")["sources"][0]["text"]
    )
    ask_anew(consent(person.on(model_server)), LEAVE)
    assert f"Staff in {state}" in str(model.requests[-1])


def test_recall_follows_a_name_one_step(person):
    facts = add(person, "My manager is Sam", "Sam prefers Ely on Fridays", "Ely has a cathedral")
    assert facts[0]["names"] == ["Sam"]
    found = expect(person.post("memories/preview/", json={"query": "Who is my manager?"}))
    assert [(m["text"], "linked" in m["why"]) for m in found["relevant"]] == [
        ("My manager is Sam", False),
        ("Sam prefers Ely on Fridays", True),
    ]


@pytest.mark.parametrize(("count", "are_all_sent"), [(22, True), (90, False)])
def test_every_pinned_fact_is_sent_or_the_person_is_told(asker, model, shop, count, are_all_sent):
    for fact in add(consent(asker), *[f"I look after shelf{n}x" for n in range(count)]):
        expect(asker.patch(f"memories/{fact['id']}/", json={"pinned": True}))
    answer = ask_anew(asker, "Hello")
    sent = str(model.requests[-1]).count("shelf")
    assert (sent == count) == are_all_sent
    assert (f"only {sent} of your {count} pinned" in answer["notice"]) != are_all_sent
    notice = ask_anew(asker, "How long do refunds take? " * 1000)["notice"]
    assert "start of your message" in notice and ("pinned" in notice) != are_all_sent


@given(st.lists(st.sampled_from(["[m1]", "[m2, m3]", "[1]", "[", "m", " ", "a", "]"])), st.data())
def test_how_a_reply_is_split_changes_neither_its_text_nor_its_marks(parts, data):
    text = "".join(parts)
    cut = data.draw(st.integers(0, len(text)))
    whole, split = Draft(memories=[None]), Draft(memories=[None])
    MemoryMarks(whole).write(text, is_last=True)
    marks = MemoryMarks(split)
    marks.write(text[:cut])
    marks.write(text[cut:], is_last=True)
    assert (split.text, split.marks) == (whole.text, whole.marks)
    assert len(whole.marks) >= parts.count("[m1]")
