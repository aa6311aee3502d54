from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fact_extraction import load, score_rules
from conversations.memory.reading.claims import can_replace, capitalised_in
from conversations.memory.reading.own_words import as_said
from conversations.memory.reading.rules import claim_of, read_by_rules

SUNDAY = datetime(2024, 3, 10, 12, tzinfo=UTC)


def claims_in(message):
    return read_by_rules(message, SUNDAY).claims


def only(message):
    (claim,) = claims_in(message)
    return claim


def supersedes(earlier, later):
    return any(
        old.topic == new.topic and can_replace(new.value, old.value)
        for old in claims_in(earlier)
        for new in claims_in(later)
    )


def test_the_rules_seldom_take_a_remark_for_a_fact():
    score = score_rules(load())
    assert score.precision >= 0.85
    assert score.recall >= 0.25


def test_each_clause_is_its_own_claim_with_a_verbatim_quote():
    claims = claims_in("hi, my name is Priya and i live in Leeds, I’m a nurse. Any tips?")
    assert [(c.topic, c.text, c.quote) for c in claims] == [
        ("name", "My name is Priya", "my name is Priya"),
        ("home", "I live in Leeds", "i live in Leeds"),
        ("is nurse", "I am a nurse", "I’m a nurse"),
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I work at Acme", "I now work at Globex"),
        ("I live in Leeds", "I no longer live in Leeds"),
        ("I live in Leeds", "I moved to Reading last week"),
        ("I have a cat", "I don't have a cat any more"),
        ("I'm vegetarian", "I'm not vegetarian anymore"),
        ("I prefer short answers", "I prefer detailed answers"),
        ("My name is Priya", "Call me Pri"),
        ("My manager is Ana", "my manager is Dev Patel"),
    ],
)
def test_a_change_supersedes(earlier, later):
    assert supersedes(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I work at Acme", "I also work at Globex"),
        ("I work at Acme", "I work at home"),
        ("I work at Globex", "I no longer work at Acme"),
        ("I like coffee", "I like tea"),
        ("I live in York", "I used to live in Leeds"),
        ("I live in York", "I moved to the finance team"),
        ("I live in York", "I live in Berlin until Friday"),
        ("I live in York", "i still live in york"),
        ("My name is Priya", "I'm Irish"),
    ],
)
def test_what_can_also_hold_does_not_supersede(earlier, later):
    assert claims_in(earlier)
    assert not supersedes(earlier, later)


@pytest.mark.parametrize(
    "message",
    [
        "my manager is useless",
        "I have a question",
        "If I live in York, what changes?",
        'She wrote "I live in York now"',
        "Translate this: I live in York",
        "I'm a nurse.\n" + "I live in Oslo. " * 400,
    ],
    ids=lambda message: message[:20],
)
def test_what_is_not_plainly_asserted_is_no_fact(message):
    assert not claims_in(message)


def test_a_clause_that_is_cut_short_is_no_fact():
    assert only("I'm not vegetarian, my wife is").text == "I am not vegetarian"


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("I got married last night", "I got married on 2024-03-09"),
        ("I moved to York three days ago", "I moved to York on 2024-03-07"),
        ("I joined Acme last Monday", "I joined Acme on 2024-03-04"),
        ("I joined Acme in November", "I joined Acme in 2023-11"),
        ("My birthday is 14 May", "My birthday is 14 May"),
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
    ],
)
def test_passing_facts_expire(message, last_day):
    assert only(message).expires_at.date() == last_day


def test_only_the_name_and_preferences_about_answers_are_core():
    claims = claims_in("Call me Jo. Always answer in French. I live in Ely. I'm diabetic.")
    assert [c.core for c in claims] == [True, True, False, False]
    assert [c.sensitive for c in claims] == [False, False, False, True]


def test_a_requested_memory_takes_a_known_topic_or_its_own_words():
    assert claim_of("i live in Leeds.", SUNDAY).topic == "home"
    assert claim_of("the audit is tomorrow", SUNDAY).text == "The audit is 2024-03-11"


def test_capitals_stand_in_for_names():
    assert capitalised_in("On Sundays I row with Sam Okoro in Łódź") == ("Sam Okoro", "Łódź")


@given(st.text(max_size=60), st.text(max_size=6))
def test_a_quote_is_only_ever_a_part_of_its_message(message, quote):
    assert as_said(quote, message) in message
    assert as_said(message[5:25], message) in message
