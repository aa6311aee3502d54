"""Tells a row that a filter hides from one that was hidden by hand. Excel marks both alike."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple


class Value(NamedTuple):
    text: str = ""
    number: float | None = None


Test = Callable[[Value], bool]

# In the order of their codes in an .xls file.
COMPARISONS = {
    "lessThan": operator.lt,
    "equal": operator.eq,
    "lessThanOrEqual": operator.le,
    "greaterThan": operator.gt,
    "notEqual": operator.ne,
    "greaterThanOrEqual": operator.ge,
}
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Filter:
    rows: range  # those below its header
    tests: Mapping[int, Test]  # by column

    def hides(self, number: int, row: Mapping[int, Value]) -> bool:
        """If the filter would show a row that is hidden, someone hid it."""
        passes = all(test(row.get(column, Value())) for column, test in self.tests.items())
        return number in self.rows and not passes


def comparing(name: str, operand: str) -> Test:
    pattern = operand.strip().casefold().replace("[", "[[]")

    def test(value: Value) -> bool:
        if value.number is not None and _NUMBER.fullmatch(operand):
            return bool(COMPARISONS[name](value.number, float(operand)))
        if name in ("equal", "notEqual"):
            return fnmatchcase(value.text.casefold(), pattern) == (name == "equal")
        is_text = value.number is None and not _NUMBER.fullmatch(operand)
        return is_text and bool(COMPARISONS[name](value.text.casefold(), operand.casefold()))

    return test


def joined(tests: list[Test], needs_all: bool) -> Test:
    return lambda value: (all if needs_all else any)(test(value) for test in tests)


def unknown(value: Value) -> bool:
    """For a test by colour, rank or date, which is taken to be why its rows are hidden."""
    return False
