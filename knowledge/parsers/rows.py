"""Finds the header of a grid of cells, and writes each row as "Header: value; Header: value"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from knowledge.parsers.types import too_large

Row = dict[int, str]  # The cells that are not empty, by column, from left to right.

MAX_CELLS = 10_000_000
MAX_MERGED_CELLS = 1_000_000

_SAMPLE_ROWS = 30
_MOST_HEADER_ROWS = 3
_NO_VALUE = {"n/a", "na", "none", "null", "tbd", "tbc", "unknown", "-", "–", "?"}


_LONGEST_HEADER = 250
_KINDS = re.compile(
    r"""(?P<year>(?:19|20)\d\d)
      | (?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[\ T].*)? | \d{4}-\d\d)
      | (?P<number>[-+−(]?\W{0,3}\d[\d\s.,:'’]*(?:[eE][-+]?\d+)?\W{0,3})
      | (?P<address>\S+@\S+\.\w+ | https?://\S+)""",
    re.VERBOSE,
)


class Spanned(str):
    """The text of a merged cell, repeated in a further column that the cell covers."""

    __slots__ = ()


def to_row(cells: Iterable[str]) -> Row:
    return {column: text for column, cell in enumerate(cells) if (text := " ".join(cell.split()))}


def check_cell_count(count: int, limit: int = MAX_CELLS) -> None:
    if count > limit:
        raise too_large("has a table with too many cells")


def row_lines(rows: Sequence[Row], has_header: bool = False) -> list[str]:
    """Unless the first row is known to be the header, it is looked for below any titles."""
    lines: list[str] = []
    for table in [[row for row in rows if row]] if has_header else _stacked_tables(rows):
        start = 0 if has_header else _count_titles(table)
        end = start + _count_header_rows(table[start : start + _SAMPLE_ROWS], has_header)
        names = _column_names(table[start:end])
        lines += (_line(row, {}) for row in table[:start])
        lines += (_line(row, names) for row in table[end:])
    return lines


def _stacked_tables(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """A blank row ends a table only if a new header follows it."""
    table: list[Row] = []
    for index, row in enumerate(rows):
        if not row:
            continue
        if table and not rows[index - 1] and _starts_table(rows[index : index + 8]):
            yield table
            table = []
        table.append(row)
    yield table


def _starts_table(following: Sequence[Row]) -> bool:
    rows = [row for row in following if row]
    first, *below = rows[_count_titles(rows) :]
    if _width(first) < 2 or has_figures(first) or not is_surely_header(first, below):
        return False
    # A word such as "none" in a column of figures does not make a header.
    return not any(cell.lower() in _NO_VALUE for cell in first.values())


def _count_titles(table: Sequence[Row]) -> int:
    sample = table[:_SAMPLE_ROWS]
    widths = Counter(width for row in sample if (width := _width(row)) > 1)
    if not widths:
        return 0
    usual = max(widths, key=lambda width: (widths[width], width))
    for index, row in enumerate(sample):
        width, below = _width(row), sample[index + 1 :]
        if width == 1:
            # Above two columns, a lone cell on the right is a header with an empty corner.
            if usual == 2 and len(row) == 1 and below and min(row) > min(below[0]):
                return index
        elif len(row) >= usual or not below or not _is_note(row, usual, below):
            return index
    return 0


def _is_note(row: Row, usual_width: int, below: Sequence[Row]) -> bool:
    """True of a short row such as "Printed on, 1 May" that stands above the real header."""
    if is_surely_header(row, below) and has_figures(below[0]) and len(row) > 2:
        return False
    if len(row) * 2 <= usual_width or has_figures(row):
        return any(len(other) >= usual_width and not has_figures(other) for other in below[:6])
    return len(row) == 2 and is_surely_header(below[0], below[1:])


def _count_header_rows(rows: Sequence[Row], has_header: bool) -> int:
    if len(rows) < 2:
        return 0
    if not has_header and (max(map(_width, rows)) < 2 or not is_header(rows[0], rows[1:])):
        return 0
    count = 1
    # A header that spans columns has narrower ones under it.
    while count < min(_MOST_HEADER_ROWS, len(rows) - 1) and _is_divided(*rows[count - 1 :][:2]):
        if has_figures(rows[count]) or not is_header(rows[count], rows[count + 1 :]):
            break
        count += 1
    return count


def _is_divided(upper: Row, lower: Row) -> bool:
    return any(
        isinstance(cell, Spanned) and not isinstance(lower.get(column, cell), Spanned)
        for column, cell in upper.items()
    )


def _column_names(headers: Sequence[Row]) -> Row:
    return {
        column: " ".join(dict.fromkeys(row[column] for row in headers if column in row)).rstrip(":")
        for column in set[int]().union(*headers)
    }


def _line(row: Row, names: Row) -> str:
    if len(row) > 1 and _width(row) == 1 and len(row) >= len(names):
        return next(iter(row.values()))
    if not names:
        cells = (cell for cell in row.values() if not isinstance(cell, Spanned))
        return "; ".join(cells).replace(":; ", ": ")
    return "; ".join(
        f"{names[column]}: {cell}" if column in names else cell
        for column, cell in row.items()
        if not isinstance(cell, Spanned) or names.get(column) not in (None, names.get(column - 1))
    )


def _width(row: Row) -> int:
    return len(row) - list(map(type, row.values())).count(Spanned)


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
        return -1 if _shape(cell) in map(_shape, values) else 0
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
