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
_MOST_GAPS = 8
_LONGEST_UNIT = 12
_NO_VALUE = {"n/a", "na", "none", "null", "tbd", "tbc", "unknown", "-", "–", "?"}


_LONGEST_HEADER = 250
_KINDS = re.compile(
    r"""(?P<year>(?:19|20)\d\d)
      | (?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[\ T].*)? | \d{4}-\d\d)
      | (?P<number>[-+−(]?\W{0,3}\d[\d\s.,:'’]*(?:[eE][-+]?\d+)?\W{0,3})
      | (?P<address>[^\s@]+@[^\s@]+\.\w+ | https?://\S+)""",
    re.VERBOSE,
)


class Spanned(str):
    """The text of a merged cell, repeated in a further column that the cell covers."""

    __slots__ = ()


class Bold(str):
    """The text of a cell that is set in bold, or marked as a header."""

    __slots__ = ()


def to_row(cells: Iterable[str]) -> Row:
    return {column: text for column, cell in enumerate(cells) if (text := " ".join(cell.split()))}


def check_cell_count(count: int, limit: int = MAX_CELLS) -> None:
    if count > limit:
        raise too_large("has a table with too many cells")


def row_lines(
    rows: Sequence[Row], has_header: bool = False, names_empty: bool = False
) -> list[str]:
    """Unless the first row is known to be the header, it is looked for below any titles."""
    lines: list[str] = []
    tables = (table for band in _stacked_tables(rows) for table in _side_by_side(band))
    for table in [[row for row in rows if row]] if has_header else tables:
        table = _with_groups_spread(table)
        start = 0 if has_header else _count_titles(table)
        end = start + _count_header_rows(table[start : start + _SAMPLE_ROWS], has_header)
        headers = table[start:end]
        if headers and _is_units(table[end], table[end + 1 : end + _SAMPLE_ROWS]):
            headers.append({at: f"({unit.strip('()[]')})" for at, unit in table[end].items()})
            end += 1
        names = _column_names(headers)
        lines += (_line(row, {}) for row in table[:start])
        lines += (_line(row, names) for row in table[end:])
        if names_empty and (empty := _unused(names, table[end:])):
            lines.append(f"Empty columns: {', '.join(empty)}")
    return lines


def _unused(names: Row, rows: Sequence[Row]) -> list[str]:
    used = {names.get(column) for column in set[int]().union(*rows)}
    return [name for name in dict.fromkeys(names[at] for at in sorted(names)) if name not in used]


def _side_by_side(table: list[Row]) -> Iterator[list[Row]]:
    """An empty column may be a spacer, so it parts tables only if the right one starts lower."""
    columns = sorted(set[int]().union(*table))
    gaps = [after for before, after in pairwise(columns) if after > before + 1]
    for gap in gaps[:_MOST_GAPS]:
        left = [{at: cell for at, cell in row.items() if at < gap} for row in table]
        right = [{at: cell for at, cell in row.items() if at >= gap} for row in table]
        if _is_apart(left, right):
            yield list(filter(None, left))
            table = list(filter(None, right))
    yield table


def _is_apart(left: Sequence[Row], right: Sequence[Row]) -> bool:
    top = next((index for index, row in enumerate(right) if _width(row) > 1), None)
    if top is None or not _starts_table(right[top : top + 8]):
        return False
    # Above its header, the table on the left has a header of its own and then figures.
    return any(map(has_figures, left[1:top])) and any(_width(row) > 1 for row in left[: top - 1])


def _with_groups_spread(table: list[Row]) -> list[Row]:
    """Over "H1, H2, H1, H2", each year is often typed once, in a cell that is not merged."""
    for index, (upper, lower) in enumerate(pairwise(table[:_SAMPLE_ROWS])):
        if has_figures(lower):
            break
        counts = Counter(lower.values())
        columns = [column for column, cell in lower.items() if counts[cell] > 1]
        labels = [column for column in upper if columns and columns[0] <= column <= columns[-1]]
        size = len({lower[column] for column in columns})
        if size < 2 or len(labels) * size != len(columns) or len(upper) > _width(upper):
            continue
        groups = [columns[at : at + size] for at in range(0, len(columns), size)]
        if all(label in group for label, group in zip(labels, groups, strict=True)):
            joined = lower | {
                column: f"{upper[label]} {lower[column]}"
                for label, group in zip(labels, groups, strict=True)
                for column in group
            }
            # What stands over the row labels is as often a unit or a title as their header.
            rest = {column: cell for column, cell in upper.items() if column not in labels}
            joined |= {
                column: cell
                for column, cell in rest.items()
                if column > columns[-1] and column not in lower
            }
            titles = [{column: cell} for column, cell in rest.items() if joined.get(column) != cell]
            return [*table[:index], *titles, dict(sorted(joined.items())), *table[index + 2 :]]
    return table


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """True of a row under the header that has short words above figures."""
    if not any(map(has_figures, below)) or (_width(row) == 1 and min(row) <= min(below[0])):
        return False
    if any(len(cell) > _LONGEST_UNIT or cell.lower() in _NO_VALUE for cell in row.values()):
        return False
    units = [vote == 1 for vote in _votes(row, below)]
    # With no label of its own, it may also have a word over a column of words.
    is_unlabelled = min(row) > min(below[0]) and not has_figures(row)
    return all(units) or (is_unlabelled and sum(units) >= max(2, len(row) - 1))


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
    if _width(first) < 2 or has_figures(first) or not below:
        return False
    stands_out = _is_bold(first) and not _is_bold(below[0]) and is_header(first, below)
    if not (stands_out or is_surely_header(first, below)):
        return False
    # A word such as "none" in a column of figures does not make a header.
    return not any(cell.lower() in _NO_VALUE for cell in first.values())


def _is_bold(row: Row) -> bool:
    return all(isinstance(cell, Bold | Spanned) for cell in row.values())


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
        # The header may have an empty corner.
        corner = min(map(min, below))
        return any(
            len(other) + (corner not in other) >= usual_width and not has_figures(other)
            for other in below[:6]
        )
    return len(row) == 2 and is_surely_header(below[0], below[1:])


def _count_header_rows(rows: Sequence[Row], has_header: bool) -> int:
    if len(rows) < 2:
        return 0
    # A cell that is merged down through two rows of headers would look like its own column.
    below = rows[2:] if len(rows) > 2 and _is_divided(*rows[:2]) else rows[1:]
    if not has_header and (max(map(_width, rows)) < 2 or not is_header(rows[0], below)):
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
    votes = _votes(row, below)
    if 1 not in votes and not _counts_up(cells[1:]):
        is_labelled = isinstance(cells[0], Bold) and Bold not in map(type, cells[1:])
        is_short = has_figures(row) and any(max(other, default=0) > max(row) for other in below)
        if is_short or (is_labelled and _width(row) > 1 and all(_kind(c) == "text" for c in cells)):
            return False
    return -1 not in votes or sum(votes) > 0 or _counts_up(cells[1:])


def is_surely_header(row: Row, below: Sequence[Row]) -> bool:
    votes = _votes(row, below)
    return 1 in votes and -1 not in votes


def has_figures(row: Row) -> bool:
    return any(_kind(cell) in ("number", "date") for cell in row.values())


def _votes(row: Row, below: Sequence[Row]) -> list[int]:
    others = [other for other in below if other != row]
    return [_vote(row, column, others) for column in row]


def _vote(row: Row, column: int, below: Sequence[Row]) -> int:
    """1 if the cell stands out from its column, -1 if it looks like the rest, or else 0."""
    cell = row[column]
    values = [other[column] for other in below if column in other]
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
