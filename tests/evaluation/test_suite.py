import json

import pytest

from conversations.evaluation.dialogue.suite import load_suite
from conversations.evaluation.files import BadSuite, find_suite
from tests.evaluation.suites import CORPUS, OFF_TOPIC, POLICY, REFUNDS, write_suite


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ("a question", "case 2: This must be a JSON object"),
        ({"gold": ["returns.txt"]}, 'case 2: "question" is missing'),
        (POLICY | {"question": " "}, 'case 2: "question" must be 1 to'),
        (POLICY | {"gold": ["nowhere"]}, 'case 2: The gold id "nowhere" is not in the corpus'),
        (POLICY | {"gold": "returns.txt"}, 'case 2: "gold" must be a list'),
        (POLICY | {"gold": []}, 'case 2: .* needs "gold"'),
        (POLICY | {"kind": "unanswerable"}, 'case 2: .* cannot have "gold"'),
        (POLICY | {"kind": "hard"}, 'case 2: "kind" must be one of'),
        (POLICY | {"history": [{"role": "bot", "content": "Hi"}]}, 'case 2, message 1: "role"'),
    ],
)
def test_a_bad_case_is_named(tmp_path, case, complaint):
    with pytest.raises(BadSuite, match=complaint):
        load_suite(write_suite(tmp_path, [POLICY, case]))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b'{"id": "x", "text": ', "line 6, column 21: This is not valid JSON"),
        (b'{"text": "x"}', 'line 6: "id" is missing'),
        (b'{"id": "late.txt", "text": "x"}', 'line 6: The id "late.txt" is used twice'),
    ],
)
def test_a_bad_corpus_line_is_named(tmp_path, line, complaint):
    suite = write_suite(tmp_path)
    with (tmp_path / "corpus.jsonl").open("ab") as corpus:
        corpus.write(line)
    with pytest.raises(BadSuite, match=f"corpus.jsonl, {complaint}"):
        load_suite(suite)


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(BadSuite, match='nothing in "cases"'):
        load_suite(write_suite(tmp_path, []))
    (tmp_path / "corpus.jsonl").unlink()
    with pytest.raises(BadSuite, match=r"corpus\.jsonl: No such file"):
        load_suite(tmp_path / "suite.json")
    with pytest.raises(BadSuite, match=r"Built in: .*workplace"):
        find_suite("workplaec")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    suite = write_suite(tmp_path, corpus=[*CORPUS, {"id": 7, "title": None, "text": "Seven"}])
    expected = load_suite(suite)
    for file in tmp_path.iterdir():
        file.write_text(file.read_text() + "\n", encoding=encoding, newline="\r\n")
    assert load_suite(suite) == expected


def test_a_case_joins_the_conversation_that_it_carries_on(tmp_path):
    cases = load_suite(write_suite(tmp_path, [REFUNDS, OFF_TOPIC, POLICY])).cases
    assert [case.conversation for case in cases] == ["case 3", "case 2", "case 3"]


def test_a_list_of_turns_is_the_same_as_cases_with_histories(tmp_path):
    cases = [case | {"conversation": "returns"} for case in (POLICY, REFUNDS)]
    expected = load_suite(write_suite(tmp_path, cases))
    turns = [POLICY | {"reference": REFUNDS["history"][1]["content"]}, REFUNDS | {"history": None}]
    conversations = [{"name": "returns", "turns": turns}]
    assert load_suite(write_suite(tmp_path, [], conversations=conversations)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_suite_is_read_however_it_was_saved(tmp_path, encoding):
    question = "Où est le café, et à quelle heure est-il fermé ?"
    suite = write_suite(tmp_path, [POLICY | {"question": question}])
    suite.write_text(json.dumps(json.loads(suite.read_bytes()), ensure_ascii=False), encoding)
    assert load_suite(suite).cases[0].question == question
