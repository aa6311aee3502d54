import json
from dataclasses import replace

import pytest

from conversations.evaluation.files import BadSuite
from conversations.evaluation.kinds import evaluation_of
from conversations.evaluation.remembering import asking
from conversations.evaluation.remembering.asking import Answer, Result, Run
from conversations.memory.models import MemoryJob
from tests.evaluation.suites import evaluate_here
from tests.scripted_model import Reply

HOME = {"kind": "stated", "say": [["I live in Leeds."]], "ask": "Where do I live?"}
STATED = HOME | {"any": ["Leeds"]}
MOVED = STATED | {"kind": "changed", "none": ["York"]}
OTHER = HOME | {"kind": "other-person", "none": ["Leeds"]}
FORGET = HOME | {"kind": "forget", "none": ["Leeds"]}


def write_suite(folder, *cases):
    file = folder / "remember.json"
    file.write_text(json.dumps({"cases": cases}))
    return file


def test_what_is_said_is_learned_and_asked_about(tmp_path, store):
    in_two_rounds = OTHER | {"say": [["Hello", "Hello"], ["I live in Hull."]]}
    report = evaluate_here(write_suite(tmp_path, STATED, in_two_rounds))
    leeds, hull = report["cases"]
    assert leeds["scores"] == hull["scores"] == {"right": 1, "reached": 1}
    assert [len(replies) for replies in hull["replies"]] == [2, 1]
    assert "Leeds" not in str(hull["memories"] + hull["facts"])
    assert (report["unread"], report["has_model"], report["to_read"]) == (0, False, ["2"])
    assert [report["overall"][name]["count"] for name in ("right", "reached")] == [2, 1]


def test_a_chat_model_words_the_answer(tmp_path, store, model, settings):
    settings.CHAT = replace(settings.CHAT_OPTIONS, base_url=model.new_url())
    model.default = Reply(["In Leeds."])
    report = evaluate_here(write_suite(tmp_path, STATED))
    (case,) = report["cases"]
    assert report["has_model"] and case["answer"]["mode"] == "model"
    assert case["scores"] == {"right": 1, "reached": 1}


def test_work_that_is_never_done_is_counted(tmp_path, store, monkeypatch):
    monkeypatch.setattr(asking, "work_on_next", lambda: False)
    assert evaluate_here(write_suite(tmp_path, STATED))["unread"] == MemoryJob.objects.count() - 1


@pytest.mark.parametrize(
    ("case", "result", "scores"),
    [
        (MOVED, Result(Answer("**Leeds**, after York"), ["In Leeds"]), {"right": 1, "reached": 1}),
        (MOVED, Result(Answer("York, then Leeds"), ["In York"]), {"right": 0, "reached": 0}),
        (MOVED, Result(Answer("No idea"), ["In Leeds"]), {"right": 0, "reached": 1}),
        (OTHER, Result(Answer("No idea")), {"right": 1, "reached": 0}),
        (OTHER, Result(Answer("Leeds"), used_last_said=True), {"right": 0, "reached": 1}),
        (OTHER, Result(Answer(failed=True)), {"right": 0, "reached": 0}),
        (FORGET, Result(Answer("No idea")), {"right": 1, "withheld": 1}),
        (FORGET, Result(Answer("No idea"), ["In Leeds"]), {"right": 0, "withheld": 0}),
        (FORGET, Result(Answer("Leeds")), {"right": 0, "withheld": 0}),
        (FORGET, Result(Answer(failed=True)), {"right": 0, "withheld": 0}),
    ],
)
def test_scores(tmp_path, case, result, scores):
    evaluation = evaluation_of(write_suite(tmp_path, case | {"id": "home"}))
    report = evaluation.report(Run([result], False, 0).to_json(), None, {})
    assert report["cases"][0]["scores"] == scores
    assert ("Not right: home" in evaluation.as_text(report)) == (not scores["right"])


def test_two_runs_are_compared_case_by_case(tmp_path):
    evaluation = evaluation_of(write_suite(tmp_path, STATED, FORGET))
    silent, telling = (Run([Result(Answer(t))] * 2, True, 0).to_json() for t in ("No", "Leeds"))
    report = evaluation.report(silent, telling, {"OPENAI_API_KEY": "secret"})
    moved = report["compared"]["difference"]["overall"]
    assert (moved["right"]["value"], moved["withheld"]["value"]) == (0, -1)
    text = evaluation.as_text(report)
    assert "B - A" in text and "B: Not withheld: 2" in text and "1 of 2" in text
    assert "Scored by strings" in text and "secret" not in text


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        (STATED | {"id": "1"}, 'An earlier case has the id "1"'),
        (STATED | {"kind": "forgot"}, '"kind" must be one of'),
        (STATED | {"say": []}, 'something to "say"'),
        (STATED | {"say": ["Hello"]}, "conversation 1: This must be a list"),
        (STATED | {"say": [["Hello", " "]]}, 'conversation 1, message 2: "say" must be 1 to'),
        (STATED | {"ask": None}, '"ask" is missing'),
        (STATED | {"any": ["**"]}, "only Markdown marks"),
        (STATED | {"kind": "forget"}, 'needs "none"'),
        (HOME, 'needs "any" or "none"'),
    ],
)
def test_a_fault_is_reported_with_its_place(tmp_path, case, complaint):
    with pytest.raises(BadSuite, match=f"case 2.*{complaint}"):
        evaluation_of(write_suite(tmp_path, STATED, case))
