"""Judges whether a table's row names its columns or holds data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

Row = dict[int, str]  # The cells that are not empty, by column, from left to right.

_LONGEST_HEADER = 250
_KINDS = re.compile(
    r"""(?P<year>(?:19|20)\d\d)
      | (?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[\ T].*)? | \d{4}-\d\d)
      | (?P<number>[-+−(]?\W{0,3}\d[\d\s.,:'’]*(?:[eE][-+]?\d+)?\W{0,3})
      | (?P<address>\S+@\S+\.\w+ | https?://\S+)""",
    re.VERBOSE,
)


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """A row of words above more words is taken for a header, which it usually is."""
    if not below or any(len(cell) > _LONGEST_HEADER for cell in row.values()):
        return False
    cells = list(row.values())
    if len(cells) == 2 and cells[0].endswith((":", "：")) and not cells[1].endswith((":", "：")):
        return False
    votes = [_vote(row, column, below) for column in row]
    return -1 not in votes or sum(votes) > 0 or _counts_up(cells[1:])


def is_surely_header(row: Row, below: Sequence[Row]) -> bool:
    votes = [_vote(row, column, below) for column in row]
    return 1 in votes and -1 not in votes


def has_figures(row: Row) -> bool:
    return any(_kind(cell) in ("number", "date") for cell in row.values())


def _vote(row: Row, column: int, below: Sequence[Row]) -> int:
    """1 if the cell stands out from its column, -1 if it looks like the rest, or else 0."""
    cell = row[column]
    values = [other[column] for other in below if column in other and other != row]
    if not values:
        return 0
    kind, usual = _kind(cell), Counter(map(_kind, values)).most_common(1)[0][0]
    if kind == "text":
        if usual != "text":
            return 1
        is_code = _shape(cell) != cell and all(_shape(cell) == _shape(value) for value in values)
        return -1 if is_code or cell in values else 0
    return -1 if kind == usual or (kind, usual) == ("number", "year") else 0


def _kind(cell: str) -> str:
    found = _KINDS.fullmatch(cell) if len(cell) < 100 else None
    return (found and found.lastgroup) or "text"


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "#", cell)


def _counts_up(cells: list[str]) -> bool:
    """True of columns that are numbered, such as weeks."""
    if len(cells) < 4 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(cells))
