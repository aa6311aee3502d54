"""A capable model gets every message, with wide evidence, and says itself when it declines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.answering.declining import MarkFilter
from ragchat.inference.prompts import DECLINED
from tests.scripted_model import Reply
from tests.support.clients import expect, joined

REFUNDS = "How long do refunds take?"


def last_message(model):
    return model.requests[-1]["messages"][-1]["content"]


def gaps(staff):
    return sum(day["declined"] for day in expect(staff.get("gaps/"))["results"])


@pytest.mark.parametrize(
    "message",
    [
        "Can you dumb that down?",
        "Put that in Swedish",
        "Vielen Dank!",
        "pls keep answers short",
        "oh and I've got a dog",
        "Do you ship to Peru?",
        "Which documents do you have?",
        "?",
    ],
)
def test_every_message_reaches_it_as_typed_and_is_no_gap(asker, capable, shop, message):
    conversation = asker.start()
    asker.ask(conversation, REFUNDS)
    answer = asker.ask(conversation, message)
    assert (answer["mode"], answer["content"], answer["declined"]) == (
        "model",
        "Hello there.",
        False,
    )
    assert last_message(capable).endswith(f"</sources>\n\n{message}") and not capable.rewrites


def test_it_is_asked_even_with_no_documents(asker, capable):
    assert asker.ask(asker.start(), "Hello")["mode"] == "model"


def test_a_decline_in_any_language_is_a_gap_and_its_mark_is_never_shown(
    asker, capable, shop, staff
):
    capable.script(Reply(["[NOT", "_FOU", "ND] Dazu steht ", "nichts in den Dokumenten."]))
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content="Liefern Sie nach Peru?")
        events = socket.until("done")
    answer = events[-1]["turn"]
    assert joined(events) == answer["content"] == "Dazu steht nichts in den Dokumenten."
    assert (answer["declined"], answer["sources"], gaps(staff)) == (True, [], 1)
    asker.ask(conversation, "Und nach Chile?")
    assert capable.requests[-1]["messages"][2]["content"] == f"{DECLINED} {answer['content']}"


def test_a_decline_keeps_only_the_source_that_it_cites(asker, capable, shop):
    capable.script(Reply([f"{DECLINED} No fee is named, only the time [1]."]))
    answer = asker.ask(asker.start(), "Is there a fee for refunds?")
    assert answer["declined"]
    assert [(s["filename"], s["cited"]) for s in answer["sources"]] == [("refunds.txt", True)]


def test_only_what_it_cites_is_shown_as_cited(asker, capable, shop):
    capable.script(Reply(["Refunds take 5 to 7 days [1]. Electronics are final sale."]))
    answer = asker.ask(asker.start(), REFUNDS)
    assert [s["filename"] for s in answer["sources"] if s["cited"]] == ["refunds.txt"]


def filtered(pieces):
    marks = MarkFilter()
    return "".join(map(marks.feed, pieces)) + marks.finish(), marks.has_declined


@pytest.mark.parametrize(
    "mark", [r"[NOT\_FOUND]", r"\[NOT_FOUND\]", "**[NOT FOUND]**", "【NOT_FOUND】"]
)
def test_a_mark_that_is_copied_loosely_counts(mark):
    assert filtered(f"{mark} Nichts.") == ("Nichts.", True)


@given(st.lists(st.sampled_from([DECLINED, "[NOT", "[1]", "**", "`", " ", ":", "No", "\n"])))
def test_the_mark_is_hidden_however_the_reply_is_split(parts):
    whole = "".join(parts)
    assert filtered(whole) == filtered([whole]) == filtered(parts)
    assert DECLINED not in filtered([whole])[0]


def test_sources_come_by_document_in_reading_order_with_name_and_date(
    asker, capable, add_documents
):
    days = "".join(f"## Day {n}\n\nOn day {n} you meet team {n}.\n\n" for n in range(1, 4))
    add_documents({"induction-2024-03.md": f"{days}## Badges\n\nBadges are issued at the lodge."})
    answer = asker.ask(asker.start(), "Where do I get my badge?")
    assert [s["heading"] for s in answer["sources"]] == ["Day 1", "Day 2", "Day 3", "Badges"]
    assert "Document: induction-2024-03.md (dated 2024-03)\n[1]" in last_message(capable)


def test_it_is_told_when_it_sees_part_of_a_document(asker, capable, add_documents):
    rule = "Keep the gates of the field shut, and tell the warden before you leave. " * 8
    add_documents({"field.md": "".join(f"## Rule {n}\n\n{rule}\n\n" for n in range(1, 61))})
    answer = asker.ask(asker.start(), "Summarise the field handbook")
    assert f"{len(answer['sources'])} of 60 passages" in last_message(capable)
    assert 15_000 < len(last_message(capable)) < 24_000


def test_it_is_told_the_languages_of_what_the_person_may_read(asker, capable, add_documents):
    add_documents({"frist.txt": "Die Kündigungsfrist beträgt für alle Beschäftigten drei Monate."})
    asker.ask(asker.start(), "What is the notice period?")
    assert "The documents are in German" in capable.requests[0]["messages"][0]["content"]
    assert "drei Monate" in last_message(capable)
