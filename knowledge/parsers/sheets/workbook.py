"""What the spreadsheet formats share once their cells have been read."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from knowledge.parsers.rows import MAX_MERGED_CELLS, Row, Spanned, check_cell_count, row_lines
from knowledge.parsers.types import Section


class Merge(NamedTuple):
    """The ends are exclusive."""

    top: int
    bottom: int
    left: int
    right: int


def sheet_section(name: str, rows: dict[int, Row], merges: Iterable[Merge]) -> Section:
    """`rows` holds only the rows that are not empty, so a far-off cell costs nothing."""
    numbers = sorted(rows)
    _fill_merges(rows, numbers, merges)
    grid: list[Row] = []
    for number in numbers:
        if number - 1 not in rows:
            grid.append({})
        grid.append(rows[number])
    return Section("\n".join(row_lines(grid)), name)


def _fill_merges(rows: dict[int, Row], numbers: list[int], merges: Iterable[Merge]) -> None:
    filled = 0
    changed = set()
    for top, bottom, left, right in merges:
        if text := rows.get(top, {}).get(left):
            covered = numbers[bisect_left(numbers, top) : bisect_left(numbers, bottom)]
            filled += len(covered) * (right - left)
            check_cell_count(filled, MAX_MERGED_CELLS)
            cells = {left: text} | dict.fromkeys(range(left + 1, right), Spanned(text))
            for number in covered:
                rows[number] |= cells
            changed.update(covered)
    for number in changed:
        rows[number] = dict(sorted(rows[number].items()))
