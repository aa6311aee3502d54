import time
from datetime import UTC, date, datetime

import pytest

from benchmarks.fact_extraction import load, score_rules
from conversations.memory.reading.by_model import worth_asking_model
from conversations.memory.reading.claims import can_replace
from conversations.memory.reading.commands import command_in
from conversations.memory.reading.rules import claim_of, claims_in

SUNDAY = datetime(2024, 3, 10, 12, tzinfo=UTC)


def only(message):
    (claim,) = claims_in(message, SUNDAY)
    return claim


def supersedes(earlier, later):
    return any(
        old.topic == new.topic and can_replace(new.value, old.value)
        for old in claims_in(earlier, SUNDAY)
        for new in claims_in(later, SUNDAY)
    )


def test_the_labelled_messages_meet_the_targets():
    score = score_rules(load())
    assert score.precision >= 0.95
    assert score.recall >= 0.7


def test_each_clause_is_its_own_claim_with_a_verbatim_quote():
    claims = claims_in("hi, I’m Priya and i live in Leeds and work at Acme. Any tips?", SUNDAY)
    assert [(c.topic, c.text, c.quote) for c in claims] == [
        ("name", "My name is Priya", "I’m Priya"),
        ("home", "I live in Leeds", "i live in Leeds"),
        ("employer", "I work at Acme", "work at Acme"),
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I work at Acme", "I now work at Globex"),
        ("I am an engineer at Acme", "I left Acme"),
        ("I live in Leeds", "I no longer live in Leeds"),
        ("I live in Leeds", "I moved to York"),
        ("I live in Leeds", "I moved to Reading last week"),
        ("I love coffee", "I don't drink coffee any more"),
        ("I'm vegetarian", "I'm not vegetarian anymore"),
        ("I prefer short answers", "I prefer detailed answers"),
        ("My name is Priya", "Call me Pri"),
    ],
)
def test_a_change_supersedes(earlier, later):
    assert supersedes(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I am an engineer at Acme", "I also run Acme's GitHub org"),
        ("I work at Acme", "I also work at Globex"),
        ("I work at Acme", "I work at home"),
        ("I work at Globex", "I left Acme"),
        ("I like coffee", "I like tea"),
        ("I live in York", "I used to live in Leeds"),
        ("I live in York", "I moved to the finance team"),
        ("I live in York", "I'm living in Berlin until Friday"),
        ("I live in York", "i still live in york"),
        ("My name is Priya", "I'm Irish"),
        ("I'm a nurse", "I'm a keen runner"),
    ],
)
def test_what_can_also_hold_does_not_supersede(earlier, later):
    assert claims_in(later, SUNDAY)
    assert not supersedes(earlier, later)


@pytest.mark.parametrize(
    "message",
    ["my manager is useless", "never mind, use the table", "She is my manager", "hi im knackered"],
)
def test_a_remark_fills_no_slot(message):
    assert claims_in(message, SUNDAY) == []


@pytest.mark.parametrize("message", ["I'm Mohammed", "hi im ahmed", "My name is Christian"])
def test_names_that_look_like_other_words_are_names(message):
    assert only(message).core


def test_leaving_does_not_hide_the_new_job_in_the_same_message():
    assert only("I work at Globex now, I left Acme").value == "globex"


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("I moved yesterday", "I moved on 2024-03-09"),
        ("I moved to York three days ago", "I moved to York on 2024-03-07"),
        ("I joined Acme last Monday", "I joined Acme on 2024-03-04"),
        ("I joined Acme in November", "I joined Acme in 2023-11"),
        ("Yesterday I moved to York", "I moved to York on 2024-03-09"),
        ("My birthday is on 14 May", "My birthday is on 14 May"),
    ],
)
def test_relative_dates_are_written_out(message, text):
    assert (only(message).text, only(message).expires_at) == (text, None)


@pytest.mark.parametrize(
    ("message", "last_day"),
    [
        ("I'm on holiday until Friday", date(2024, 3, 15)),
        ("I'm in Berlin this week", date(2024, 3, 10)),
        ("I'm away for the next two weeks", date(2024, 3, 24)),
        ("I'm away till the 5th", date(2024, 4, 5)),
        ("I'm on holiday", date(2024, 3, 24)),
    ],
)
def test_passing_facts_expire(message, last_day):
    assert only(message).expires_at.date() == last_day


def test_only_the_name_and_preferences_about_answers_are_core():
    claims = claims_in("Call me Jo. Always answer in French. I live in Ely. I'm deaf.", SUNDAY)
    assert [(c.core, c.sensitive) for c in claims] == [
        (True, False),
        (True, False),
        (False, False),
        (False, True),
    ]


def test_no_claim_holds_a_secret():
    assert only("I live in Ely and my account number is 12345678").quote == "I live in Ely"
    assert "hunter2" not in repr(claim_of("my password is hunter2", SUNDAY))


def test_a_requested_memory_takes_a_known_topic_or_its_own_words():
    assert claim_of("i live in Leeds.", SUNDAY).topic == "home"
    claim = claim_of("the audit is tomorrow", SUNDAY)
    assert (claim.text, claim.topic) == ("The audit is 2024-03-11", "audit 2024 03 11")


def test_a_pasted_document_gives_only_its_cover_note():
    assert only("I'm a nurse.\n" + "I live in Oslo. " * 400).topic == "job"


@pytest.mark.parametrize("piece", [".", " ", "I am "])
def test_long_messages_are_read_quickly(piece):
    started = time.process_time()
    for length in (2000, 32_000):
        message = piece * (length // len(piece) - 1) + "x"
        worth_asking_model(message)
        command_in(message)
        claims_in(message, SUNDAY)
    assert time.process_time() - started < 2
