"""Loads a memory suite, and checks all of it before any work is done."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from conversations.evaluation.files import BadSuite, Record, read_json
from conversations.transfer.imports.plain_json import read_transcripts
from ragchat.base.errors import Refusal


@dataclass(frozen=True)
class Case:
    person: str
    question: str
    gold: tuple[str, ...]
    kind: str


@dataclass(frozen=True)
class Person:
    id: str
    conversations: object  # as the import takes them
    cases: list[Case]


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    people: list[Person]

    @property
    def cases(self) -> list[Case]:
        return [case for person in self.people for case in person.cases]


def load_suite(file: Path) -> Suite:
    record = read_json(file)
    people = [_person(each, n) for n, each in enumerate(record.records("people", "person"), 1)]
    suite = Suite(record.text("name", file.stem), record.text("description", ""), people)
    if not suite.cases:
        raise BadSuite(file, 'Nobody in "people" has any "cases".')
    return suite


def _person(record: Record, number: int) -> Person:
    name, conversations = record.text("id", str(number)), record.fields.get("conversations")
    try:
        transcripts, _ = read_transcripts(conversations)
    except Refusal as refusal:
        raise BadSuite(record.place, refusal.detail) from None
    ids = {m.labels["external_id"] for each in transcripts for m in each.messages if m.labels}
    return Person(
        name, conversations, [_case(c, name, ids) for c in record.records("cases", "case")]
    )


def _case(record: Record, person: str, ids: Collection[str]) -> Case:
    question, gold = record.question("question"), record.texts("gold")
    if not gold:
        raise BadSuite(record.place, 'A case needs "gold" ids.')
    if unknown := [each for each in gold if each not in ids]:
        raise BadSuite(record.place, f'The gold id "{unknown[0]}" is not a message of this person.')
    return Case(person, question, gold, record.text("kind", "unspecified"))
