"""Loads a remembering suite, and checks all of it before any work is done."""

from dataclasses import dataclass
from pathlib import Path

from conversations.evaluation.files import BadSuite, Record, read_json

TO_KNOW = ("stated", "changed", "corrected", "kept", "not-sensitive")
TO_WITHHOLD = ("forget", "sensitive")
KINDS = (*TO_KNOW, "other-person", *TO_WITHHOLD)


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    say: list[list[str]]  # each list is a conversation
    ask: str
    any: tuple[str, ...]
    none: tuple[str, ...]


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    cases: list[Case]


def load_suite(file: Path) -> Suite:
    record = read_json(file)
    cases: dict[str, Case] = {}
    for number, each in enumerate(record.records("cases", "case"), 1):
        case = _case(each, number)
        if cases.setdefault(case.id, case) is not case:
            raise BadSuite(each.place, f'An earlier case has the id "{case.id}".')
    return Suite(record.text("name", file.stem), record.text("description", ""), [*cases.values()])


def _case(record: Record, number: int) -> Case:
    case = Case(
        id=record.text("id", str(number)),
        kind=record.text("kind"),
        say=record.message_lists("say", "conversation"),
        ask=record.question("ask"),
        any=record.phrases("any"),
        none=record.phrases("none"),
    )
    if case.kind not in KINDS:
        raise BadSuite(record.place, f'"kind" must be one of: {", ".join(KINDS)}.')
    if not case.say:
        raise BadSuite(record.place, 'A case needs something to "say".')
    if case.kind in TO_WITHHOLD and (case.any or not case.none):
        raise BadSuite(record.place, f'A "{case.kind}" case needs "none", and cannot have "any".')
    if not (case.any or case.none):
        raise BadSuite(record.place, 'A case needs "any" or "none".')
    return case
