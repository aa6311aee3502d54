import json

import pytest

from conversations.evaluation.files import BadSuite
from conversations.evaluation.kinds import evaluation_of
from conversations.evaluation.memory.asking import Answer, Result, to_json
from tests.evaluation.suites import evaluate_here

SAID = {"id": "m1", "role": "user", "content": "I live in Leeds."}
CASE = {"question": "Where do I live?", "gold": ["m1"], "kind": "home"}


def write_suite(folder, messages=(SAID,), cases=(CASE,)):
    person = {"id": "priya", "conversations": [{"messages": messages}], "cases": cases}
    file = folder / "past.json"
    file.write_text(json.dumps({"people": [person]}))
    return file


def test_memory_on_uses_the_gold_turn_and_memory_off_does_not(tmp_path, store):
    overall = evaluate_here(write_suite(tmp_path))["overall"]
    figures = {name: figure["value"] for name, figure in overall.items()}
    assert figures == {
        **dict.fromkeys(["recall_at_10", "used_gold_on", "declined_off"], 1),
        **dict.fromkeys(["used_gold_off", "declined_on", "failed"], 0),
    }


def test_two_runs_are_compared_case_by_case(tmp_path):
    evaluation = evaluation_of(write_suite(tmp_path, cases=[CASE, CASE | {"kind": "other"}]))
    found, missed = Result(["m1"], {"on": Answer("Leeds", ["m1"])}), Result(["m2"])
    worse = Result([], {"on": Answer("No idea", declined=True)})
    runs = to_json([found, missed]), to_json([worse, missed])
    report = evaluation.report(*runs, {"OPENAI_API_KEY": "secret"})
    assert report["overall"]["recall_at_10"]["value"] == 0.5
    assert report["overall"]["used_gold_on"]["count"] == 1
    assert report["compared"]["difference"]["by_kind"]["home"]["recall_at_10"]["value"] == -1
    text = evaluation.as_text(report)
    assert "B - A" in text and "Kind home" in text and "secret" not in text


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ({"cases": []}, "Nobody"),
        ({"cases": [CASE | {"gold": []}]}, "person 1, case 1: A case needs"),
        ({"cases": [CASE | {"gold": ["m9"]}]}, 'person 1, case 1: The gold id "m9"'),
        ({"messages": [SAID | {"role": "bot"}]}, "person 1: Conversation 1, message 1"),
    ],
)
def test_a_fault_is_reported_with_its_place(tmp_path, parts, complaint):
    with pytest.raises(BadSuite, match=complaint):
        evaluation_of(write_suite(tmp_path, **parts))
