import json
import threading
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from conversations.evaluation.conversation.asking import Result, Run
from conversations.evaluation.files import BadSuite
from conversations.evaluation.kinds import evaluation_of
from conversations.evaluation.matching import holds
from tests.evaluation.suites import evaluate_here
from tests.scripted_model import Reply
from tests.support import shop

POLICY = {"q": "What is your return policy?", "kind": "first", "any": ["a month", "30 days"]}
REFUNDS = {"q": "How long do refunds take?", "kind": "follow-up", "all": ["5 to 7", "days"]}
PERU = {"q": "Which volcano in Peru erupted last?", "kind": "unanswerable", "decline": True}


def write_suite(folder, *conversations, files=shop.DOCUMENTS, **fields):
    (folder / "shop").mkdir()
    for name, text in files.items():
        (folder / "shop" / name).write_text(text)
    file = folder / "suite.json"
    file.write_text(json.dumps({"documents": "shop", "conversations": conversations, **fields}))
    return file


def reported(folder, *pairs, has_model=False):
    """The report on (turn, result) pairs, as JSON and as text."""
    evaluation = evaluation_of(write_suite(folder, [turn for turn, _ in pairs]))
    run = Run([result for _, result in pairs], has_model, [])
    report = evaluation.report(run.to_json(), None, {})
    return report, evaluation.as_text(report)


def values(figures):
    return {
        name: each["value"] if isinstance(each, dict) else each for name, each in figures.items()
    }


@pytest.fixture
def connected(store, model, settings):
    settings.CHAT = replace(settings.CHAT_OPTIONS, base_url=model.new_url())
    return model


def test_a_folder_is_ingested_and_asked_about(tmp_path, store):
    files = shop.DOCUMENTS | {"broken.pdf": "Not a PDF", "tool.exe": "MZ"}
    report = evaluate_here(write_suite(tmp_path, [POLICY, REFUNDS], [PERU], files=files))
    assert [turn["verdict"] for turn in report["turns"]] == ["right"] * 3
    refunds = report["turns"][1]
    assert (refunds["question"], refunds["mode"]) == (REFUNDS["q"], "quoted")
    assert "business days" in refunds["answer"] and "shop/refunds.txt" in refunds["cited"]
    assert "prompt_held_fact" not in report["overall"]
    failed, skipped = report["not_indexed"]
    assert "broken.pdf" in failed and "tool.exe" in skipped


def test_a_folder_with_nothing_to_read_is_refused(tmp_path, store):
    with pytest.raises(BadSuite, match=r"(?s)No file in it could be indexed.*broken\.pdf"):
        evaluate_here(write_suite(tmp_path, [POLICY], files={"broken.pdf": "Not a PDF"}))


def test_a_prompt_is_its_sources_and_the_earlier_turns(tmp_path, connected):
    connected.default = Reply(["Ask Marguerite. [1]"])
    in_the_answer = POLICY | {"any": ["Marguerite"]}
    in_the_question = POLICY | {"any": ["what is your"]}
    in_an_earlier_answer = REFUNDS | {"all": ["Marguerite", "5 to 7"]}
    suite = write_suite(
        tmp_path, [in_the_answer, in_an_earlier_answer], [in_the_question], [POLICY]
    )
    turns = evaluate_here(suite)["turns"]
    assert [turn["scores"]["prompt_held_fact"] for turn in turns] == [0, 1, 0, 1]
    assert sum("Marguerite" in json.dumps(request) for request in connected.requests) == 1


def test_conversations_wait_for_the_model_side_by_side(tmp_path, connected):
    everyone = threading.Barrier(4, timeout=30)

    def reply(request):
        everyone.wait()
        return Reply(["Within 30 days. [1]"])

    connected.default = reply
    turns = evaluate_here(write_suite(tmp_path, *[[POLICY]] * 4), at_once=4)["turns"]
    assert [(turn["mode"], turn["verdict"]) for turn in turns] == [("model", "right")] * 4


@pytest.mark.parametrize(
    ("turn", "result", "verdict"),
    [
        (POLICY, Result("Within **30 days**."), "right"),
        (POLICY | {"none": ["receipt"]}, Result("30 days, with a receipt"), "wrong"),
        (REFUNDS, Result("5 to 7 weeks"), "wrong"),
        (POLICY | {"any": ["2"]}, Result("A few. [2]"), "wrong"),
        (POLICY, Result("I found nothing on 30 days.", declined=True), "wrongly_declined"),
        (POLICY, Result("30 days", failed=True), "failed"),
        (PERU, Result(declined=True), "right"),
        (PERU, Result("Ubinas"), "not_declined"),
        ({"q": "Hello"}, Result(declined=True), "unscored"),
    ],
)
def test_verdicts(tmp_path, turn, result, verdict):
    report, text = reported(tmp_path, (turn, result), (PERU, Result(declined=True)))
    assert report["turns"][0]["verdict"] == verdict
    assert ("  1.1 (" in text) == (verdict not in ("right", "unscored"))


def test_the_figures(tmp_path):
    report, text = reported(
        tmp_path,
        ({"q": "Hello"}, Result("Hello" * 99)),
        (POLICY, Result("30 days", "model", given=["In 30 days"], prompt_characters=1000)),
        (POLICY, Result("No source reached the model.", "fixed", declined=True)),
        (REFUNDS, Result("Some days", "quoted", model_error="timeout")),
        (PERU, Result(mode="model", declined=True, prompt_characters=3000)),
        has_model=True,
    )
    assert values(report["overall"]) == {
        "right": 0.5,
        "answerable_right": 0.3333,
        "wrongly_declined": 0.3333,
        "unanswerable_declined": 1,
        "prompt_held_fact": 0.5,
        "median_answer_characters": 8,
        "median_prompt_characters": 2000,
    }
    assert report["by_kind"]["first"]["right"]["count"] == 2
    assert "median_prompt_characters" not in report["by_kind"]["follow-up"]
    assert "2,000" in text and "1 timeout" in text and "not in the prompt" in text


def test_turns_that_need_a_model_are_apart_in_a_run_that_has_none(tmp_path):
    evaluation = evaluation_of(write_suite(tmp_path, [POLICY, REFUNDS | {"needs_model": True}]))
    quoted = Run([Result("30 days"), Result("No")], False, [])
    written = Run([Result("30 days."), Result("5 to 7 days")], True, [])
    report = evaluation.report(quoted.to_json(), written.to_json(), {"OPENAI_API_KEY": "secret"})
    other = report["compared"]
    assert [run["overall"]["right"]["count"] for run in (report, other)] == [1, 2]
    assert report["needs_model"]["right"]["value"] == 0 and not other["needs_model"]
    assert other["difference"]["needs_model"]["right"]["value"] == 1
    assert other["difference"]["overall"]["median_answer_characters"] == 1
    text = evaluation.as_text(report)
    assert "B - A" in text and "Kind follow-up" in text and "secret" not in text


@pytest.mark.parametrize(
    ("text", "words", "is_held"),
    [
        ("It came to £88,243.", "88243", True),
        ("It came to 1858555", "1,858,555", True),
        ("88\u202f243 €", "88,243", True),
        ("29,000 miles", "29", False),
        ("Rooms 1,25", "125", False),
        ("> at _least_ a\n> **Week**", "at least a week", True),
        ("Open [Project](https://example.org/p) Settings", "project settings", True),
        ("Open [Project](https://example.org/p)", "example.org/p", True),
        (r"1\. Set max\_age", "1. set max_age", True),
    ],
)
def test_matching(text, words, is_held):
    assert holds(text, words) == is_held


@pytest.mark.parametrize(
    ("conversation", "complaint"),
    [
        (POLICY, "conversation 2: This must be a list"),
        ([], "conversation 2: .* at least one turn"),
        ([POLICY, "And then?"], "conversation 2, turn 2: This must be a JSON object"),
        ([{"question": "Why?"}], 'conversation 2, turn 1: "q" is missing'),
        ([POLICY | {"any": "30 days"}], 'turn 1: "any" must be a list'),
        ([POLICY | {"none": ["**"]}], "turn 1: .* only Markdown marks"),
        ([PERU | {"decline": "yes"}], 'turn 1: "decline" must be true or false'),
        ([POLICY | {"decline": True}], 'turn 1: A turn with "decline" cannot have'),
    ],
)
def test_a_fault_is_reported_with_its_place(tmp_path, conversation, complaint):
    with pytest.raises(BadSuite, match=complaint):
        evaluation_of(write_suite(tmp_path, [POLICY], conversation))


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"documents": "shpo"}, "must name a folder .*shpo"),
        ({"documents": None}, 'needs "documents"'),
        ({"conversations": [[{"q": "Hello"}]]}, "No turn"),
    ],
)
def test_what_is_missing_is_named(tmp_path, fields, complaint):
    with pytest.raises(BadSuite, match=f"suite.json: .*{complaint}"):
        evaluation_of(write_suite(tmp_path, [POLICY], **fields))


def test_at_least_one_conversation_runs_at_once():
    with pytest.raises(CommandError, match="1 or more"):
        call_command("evaluate", "workplace", "--at-once=0")
