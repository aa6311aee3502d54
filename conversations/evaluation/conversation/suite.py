"""Loads a conversation suite, and checks all of it before any work is done."""

from dataclasses import dataclass
from pathlib import Path

from conversations.evaluation.files import BadSuite, Record, read_json


@dataclass(frozen=True)
class Case:
    conversation: int
    turn: int
    question: str
    kind: str = ""
    any: tuple[str, ...] = ()
    all: tuple[str, ...] = ()
    none: tuple[str, ...] = ()
    decline: bool = False
    file: str = ""
    needs_model: bool = False

    @property
    def is_scored(self) -> bool:
        return bool(self.any or self.all or self.none or self.decline)


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    documents: Path
    conversations: list[list[Case]]

    @property
    def cases(self) -> list[Case]:
        return [case for conversation in self.conversations for case in conversation]


def load_suite(file: Path) -> Suite:
    record = read_json(file)
    documents = file.absolute().parent / record.text("documents")
    if not record.text("documents") or not documents.is_dir():
        raise BadSuite(file, f'"documents" must name a folder beside the suite: {documents}')
    conversations = [
        [_case(each, number, turn) for turn, each in enumerate(turns, 1)]
        for number, turns in enumerate(record.lists("conversations", "conversation", "turn"), 1)
    ]
    name, description = record.text("name", file.stem), record.text("description", "")
    suite = Suite(name, description, documents, conversations)
    if not any(case.is_scored for case in suite.cases):
        raise BadSuite(file, 'No turn in "conversations" has "any", "all", "none" or "decline".')
    return suite


def _case(record: Record, conversation: int, turn: int) -> Case:
    case = Case(
        conversation=conversation,
        turn=turn,
        question=record.question("q"),
        kind=record.text("kind", "unspecified"),
        any=record.phrases("any"),
        all=record.phrases("all"),
        none=record.phrases("none"),
        decline=record.flag("decline"),
        file=record.text("file", ""),
        needs_model=record.flag("needs_model"),
    )
    if case.decline and (case.any or case.all):
        raise BadSuite(record.place, 'A turn with "decline" cannot have "any" or "all".')
    return case
