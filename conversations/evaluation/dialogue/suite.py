"""Loads a dialogue suite, and checks all of it before any work is done."""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from conversations.evaluation.files import BadSuite, Record, read_json, read_json_lines
from ragchat.base.text import clean_text
from ragchat.inference.chat_requests import Message

_KINDS_WITH_GOLD = ("answerable", "partial")
_KINDS = (*_KINDS_WITH_GOLD, "unanswerable", "underspecified")


@dataclass(frozen=True)
class Text:
    title: str
    text: str


@dataclass(frozen=True)
class Case:
    question: str
    history: tuple[Message, ...] = ()
    gold: tuple[str, ...] = ()
    kind: str = "answerable"
    must_contain: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    conversation: str = ""

    @property
    def depth(self) -> int:
        return 1 + sum(message.role == "user" for message in self.history)

    @property
    def messages(self) -> tuple[Message, ...]:
        return (*self.history, Message("user", self.question))


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    corpus: dict[str, Text]
    cases: list[Case]


def load_suite(file: Path) -> Suite:
    suite = read_json(file)
    corpus = _corpus(file.parent / suite.text("corpus"))
    cases = [_case(record, corpus) for record in suite.records("cases", "case")]
    for number, conversation in enumerate(suite.records("conversations", "conversation"), 1):
        cases += _turns(conversation, conversation.text("name", f"conversation {number}"), corpus)
    if not cases:
        raise BadSuite(file, 'There is nothing in "cases" or "conversations".')
    return Suite(
        suite.text("name", file.stem), suite.text("description", ""), corpus, _named(cases)
    )


def _corpus(file: Path) -> dict[str, Text]:
    corpus: dict[str, Text] = {}
    for line in read_json_lines(file):
        if line.text("id") in corpus:
            raise BadSuite(line.place, f'The id "{line.text("id")}" is used twice.')
        corpus[line.text("id")] = Text(line.text("title", ""), line.text("text", ""))
    if not any(each.text.strip() for each in corpus.values()):
        raise BadSuite(file, 'No line has any "text".')
    return corpus


def _case(record: Record, corpus: Collection[str]) -> Case:
    question, gold = record.question("question"), record.texts("gold")
    if unknown := [each for each in gold if each not in corpus]:
        raise BadSuite(record.place, f'The gold id "{unknown[0]}" is not in the corpus.')
    kind = record.text("kind", "answerable")
    if kind not in _KINDS:
        raise BadSuite(record.place, f'"kind" must be one of {", ".join(_KINDS)}.')
    if bool(gold) != (kind in _KINDS_WITH_GOLD):
        cause = f'A case whose "kind" is {kind} {"cannot have" if gold else "needs"} "gold" ids.'
        raise BadSuite(record.place, cause)
    return Case(
        question=question,
        history=tuple(map(_message, record.records("history", "message"))),
        gold=gold,
        kind=kind,
        must_contain=record.texts("must_contain"),
        tags=record.texts("tags"),
        conversation=record.text("conversation", ""),
    )


def _message(record: Record) -> Message:
    if record.text("role") not in ("user", "assistant"):
        raise BadSuite(record.place, '"role" must be user or assistant.')
    return Message(record.text("role"), clean_text(record.text("content")))


def _turns(conversation: Record, name: str, corpus: Collection[str]) -> Iterator[Case]:
    """Each turn's history is the earlier questions, each with its reference answer."""
    turns = conversation.records("turns", "turn")
    if not turns:
        raise BadSuite(conversation.place, 'There is nothing in "turns".')
    history: tuple[Message, ...] = ()
    for turn in turns:
        case = replace(_case(turn, corpus), history=history, conversation=name)
        yield case
        if turn is not turns[-1]:
            history = (*case.messages, Message("assistant", clean_text(turn.text("reference"))))


def _named(cases: list[Case]) -> list[Case]:
    """A case that names no conversation joins that of the earliest case that it carries on from."""
    names: dict[tuple[Message, ...], str] = {}
    for number, case in enumerate(cases, 1):
        names.setdefault(case.messages, case.conversation or f"case {number}")

    def name_of(case: Case) -> str:
        openings = (case.messages[: length + 1] for length in range(len(case.messages)))
        return case.conversation or next(names[each] for each in openings if each in names)

    return [replace(case, conversation=name_of(case)) for case in cases]


class Outcome(StrEnum):
    ANSWERED = "answered"
    DECLINED = "declined"
    ASKED_BACK = "asked_back"
    SMALL_TALK = "small_talk"
    FAILED = "failed"


@dataclass(frozen=True)
class Result:
    """Documents go by the suite's ids."""

    outcome: str
    answer: str = ""
    mode: str = ""
    notice: str = ""
    ranking: list[str] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)  # the text that the answer was made from
    gate: dict[str, float | None] = field(default_factory=dict)
    rewrite: str = ""
    model_error: str = ""
    verdicts: dict[str, str] = field(default_factory=dict)  # yes, no, or why there is neither


@dataclass(frozen=True)
class Run:
    results: list[Result]
    not_indexed: dict[str, str]  # each document's cause

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Run":
        run = json.loads(text)
        return cls([Result(**result) for result in run["results"]], run["not_indexed"])
