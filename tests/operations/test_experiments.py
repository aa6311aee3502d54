import random
import uuid
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.answering.tuning import USUAL, Trial
from conversations.models import Participant
from conversations.operations.experiments import (
    compare_declines,
    compare_ratings,
    difference,
    share,
)
from conversations.operations.models import Experiment
from tests.browser.chat_page import QUESTION
from tests.support.clients import expect
from tests.support.exports import export_of
from tests.support.remembering import ask_anew, consent, imported
from tests.support.traces import new_marker

PAGE = "/admin/tests/"
ALL_ON = {
    "rewriting": "on",
    "history_in_search": "on",
    "past_turns": "on",
    "sources": 6,
    "window_tokens": 3000,
}
ALL_OFF = {"sources": 1, "window_tokens": 0}


def start(office, a=ALL_ON, b=ALL_OFF, name="<i>Lean</i>"):
    arms = {f"{arm}-{k}": v for arm, values in (("A", a), ("B", b)) for k, v in values.items()}
    return office.post(PAGE, {"name": name, **arms})


def trace_of(client, conversation, answer):
    return expect(client.get(f"conversations/{conversation}/turns/{answer['id']}/trace/"))


@pytest.fixture
def arms(office, make_client):
    """A running test, and a person in each of its arms."""
    assert start(office).status_code == 302
    trial, people = Trial(Experiment.objects.get(running=True).pk, {}), {}
    while len(people) < 2:
        client = make_client()
        people[trial.arm_of(client.user.pk)] = client
    return people


def test_each_arm_gets_its_own_settings(arms, model_server, model, shop):
    for arm, person in arms.items():
        person, marker, is_on = consent(person.on(model_server)), new_marker(), arm == "A"
        imported(person, f"The order that I want to return has the code {marker}.")
        conversation = person.start()
        first = person.ask(conversation, "Can I return the order that I want to return?")
        assert (
            marker in str(first["memories"]) and "turn" in {m["kind"] for m in first["memories"]}
        ) == is_on
        assert (len(first["sources"]) > 1) == is_on and first["sources"]
        second = person.ask(conversation, "What about electronics?")
        trace = trace_of(person, conversation, second)
        assert trace["arm"] == arm
        assert (trace["rewrite"] != "skipped") == is_on
        assert (trace["window_turns"] > 0) == is_on

        vague = person.ask(conversation, "And after that?")
        alone = person.search("And after that?")[0]["score"]
        best = trace_of(person, conversation, vague)["passages"][0]["score"]
        assert (best == pytest.approx(alone, abs=0.002)) != is_on


def test_ratings_and_declines_are_counted_for_the_arm_and_go_with_the_account(
    arms, office, shop, model_server, model
):
    experiment, conversation = Experiment.objects.get(running=True), arms["B"].start()
    declined = arms["B"].ask(conversation, "What is the capital of Peru?")
    answered = arms["B"].on(model_server).ask(conversation, QUESTION)
    assert (declined["declined"], answered["declined"]) == (True, False)
    arms["B"].rate(conversation, declined["id"], helpful=False, comment="First")
    arms["B"].rate(conversation, declined["id"], helpful=False, comment="Second")
    ask_anew(arms["A"], QUESTION)

    page = office.get("/admin/dashboard/").text
    assert "&lt;i&gt;Lean" in page and "Too early to compare" in page
    declines, ratings = compare_declines(experiment).arms, compare_ratings(experiment).arms
    assert [(a.people, a.answers, a.share.estimate) for a in declines] == [(1, 1, 0), (1, 2, 0.5)]
    assert [(a.people, a.answers) for a in ratings] == [(0, 0), (1, 1)]
    assert export_of(arms["B"]).rows("experiments")[0]["arm"] == "B"

    office.post(f"{PAGE}stop/", {"test": experiment.pk})
    assert "arm" not in trace_of(arms["B"], conversation, arms["B"].ask(conversation, QUESTION))
    expect(arms["B"].delete("me/"))
    assert [a.people for a in compare_declines(experiment).arms] == [1, 0]
    assert "Stopped" in office.get(PAGE).text


def test_one_busy_person_does_not_make_a_difference_but_many_do(office, make_user):
    experiment = Experiment.objects.create(name="", tunings={}, running=False)
    for arm in "AB" * 12:
        experiment.participants.create(owner=make_user(), arm=arm, answers=10, declined=1)
    experiment.participants.create(owner=make_user(), arm="B", answers=5000, declined=5000)
    assert compare_declines(experiment).difference and not compare_declines(experiment).higher
    Participant.objects.filter(experiment=experiment, arm="A").update(declined=9)
    assert compare_declines(experiment).higher == "A"
    experiment.delete()


def test_a_test_that_cannot_start_says_why(office):
    for response, cause in (
        (start(office, b=ALL_ON), "A and B are the same"),
        (start(office, b=ALL_OFF | {"sources": 0}), "greater than or equal to 1"),
        (start(office, name=" "), "required"),
        (office.post(f"{PAGE}stop/", {"test": "x"}), "which test"),
    ):
        assert response.status_code == 400 and cause in response.text
    assert start(office).status_code == 302
    assert "Another test is running" in start(office).text


def test_people_are_split_evenly_and_afresh_for_each_test():
    ids = random.Random(1)
    first, second, *people = (uuid.UUID(int=ids.getrandbits(128)) for _ in range(4002))
    trials = [Trial(each, {"A": USUAL, "B": USUAL}) for each in (first, second)]
    pairs = Counter(tuple(trial.arm_of(person) for trial in trials) for person in people)
    assert len(pairs) == 4 and all(900 < count < 1100 for count in pairs.values())


@pytest.mark.parametrize(("people", "a", "b"), [(10, 0.1, 0.1), (40, 0.5, 0.5), (100, 0.7, 0.8)])
def test_the_interval_covers_the_truth_though_each_persons_answers_are_alike(people, a, b):
    chance = random.Random(2)

    def shares(mean):
        for _ in range(people):
            own, answers = chance.betavariate(mean, 1 - mean), chance.choice([1, 3, 20])
            yield sum(chance.random() < own for _ in range(answers)) / answers

    intervals = [difference(list(shares(a)), list(shares(b))) for _ in range(400)]
    assert sum(each.low <= b - a <= each.high for each in intervals) >= 400 * 0.93


def test_with_one_answer_each_it_is_agresti_and_caffos_interval():
    """By their formula: 49/82 - 57/72, give or take 1.96 times 0.0723."""
    found = difference([1] * 56 + [0] * 14, [1] * 48 + [0] * 32)
    assert (found.low, found.high) == pytest.approx((-0.3358, -0.0525), abs=0.002)


@given(st.lists(st.floats(0, 1), min_size=1))
def test_an_interval_holds_its_estimate_and_has_some_width(values):
    found = share(values)
    assert 0 <= found.low <= found.estimate <= found.high <= 1 and found.low < found.high
