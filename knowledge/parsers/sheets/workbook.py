"""What the spreadsheet formats share once their cells have been read."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from knowledge.parsers.prose import with_address
from knowledge.parsers.rows import MAX_MERGED_CELLS, Bold, Row, Spanned, check_cell_count, row_lines
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.symbols import is_symbol_font
from knowledge.parsers.types import Section

MAX_COLUMNS = 2**14

UNCALCULATED = (
    "Some formulas have no saved result and were not read. "
    "Open the file in a spreadsheet program, recalculate it, save it and add it again."
)

_BLANK_FORMAT = re.compile(r'(?:[ ;]|"\s*")+')


class Merge(NamedTuple):
    """The ends are exclusive."""

    top: int
    bottom: int
    left: int
    right: int


class Font(NamedTuple):
    name: str = ""
    is_bold: bool = False
    is_struck: bool = False

    def show(self, text: str) -> str:
        if self.is_struck or is_symbol_font(self.name):
            text = join_runs([run(text, self.name, self.is_struck)])
        return Bold(text) if self.is_bold else text


@dataclass
class Sheet:
    name: str
    # Only the rows that are not empty, so a far-off cell costs nothing.
    rows: dict[int, Row] = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    blanked_cells: int = 0  # that have a value, and a format that shows nothing

    def hides(self, row: int, column: int) -> bool:
        return row in self.hidden_rows or column in self.hidden_columns

    def hides_shape(self, area: Merge) -> bool:
        """Of one that shrinks with its cells."""
        rows = range(area.top, max(area.bottom, area.top + 1))
        columns = range(area.left, max(area.right, area.left + 1))
        return all(row in self.hidden_rows for row in rows) or all(
            column in self.hidden_columns for column in columns
        )

    def link(self, area: Merge, address: str) -> None:
        """Of a range that shares a link, the first cell gets it."""
        if text := self.rows.get(area.top, {}).get(area.left):
            self.rows[area.top][area.left] = with_address(text, address)

    def left_out(self) -> list[str]:
        columns = {c for row in self.rows.values() for c in row if c in self.hidden_columns}
        counts = {
            "row": len(self.hidden_rows & self.rows.keys()),
            "column": len(columns),
            "cell": self.blanked_cells,
        }
        return [
            f"{count:,} hidden {noun}{'s' * (count > 1)} in “{self.name}”"
            for noun, count in counts.items()
            if count
        ]

    def section(self) -> Section:
        rows = {number: self._shown(number, row) for number, row in self.rows.items()}
        numbers = sorted(rows)
        self._fill_merges(rows, [number for number in numbers if number not in self.hidden_rows])
        grid: list[Row] = []
        for number in numbers:
            if number - 1 not in rows and number - 1 not in self.hidden_rows:
                grid.append({})
            if number not in self.hidden_rows:
                grid.append(rows[number])
        return Section("\n".join(row_lines(grid)), self.name)

    def _shown(self, number: int, row: Row) -> Row:
        if self.hidden_columns.isdisjoint(row):
            return row
        return {column: text for column, text in row.items() if not self.hides(number, column)}

    def _fill_merges(self, rows: dict[int, Row], numbers: list[int]) -> None:
        """A merged cell shows as long as any part of it does."""
        filled = 0
        changed = set()
        for top, bottom, left, right in self.merges:
            if text := self.rows.get(top, {}).get(left):
                covered = numbers[bisect_left(numbers, top) : bisect_left(numbers, bottom)]
                filled += max(len(covered), 1) * (right - left)
                check_cell_count(filled, MAX_MERGED_CELLS)
                shown = [each for each in range(left, right) if each not in self.hidden_columns]
                cells = dict.fromkeys(shown[:1], text) | dict.fromkeys(shown[1:], Spanned(text))
                for number in covered:
                    rows[number] = rows[number] | cells
                changed.update(covered)
        for number in changed:
            rows[number] = dict(sorted(rows[number].items()))


def hidden_sheet(name: str) -> str:
    return f"the hidden sheet “{name}”"


def is_blanked(code: str, is_number: bool) -> bool:
    """The format `;;;` is how Excel's own help says to hide a cell. Its last part is for text."""
    return bool(_BLANK_FORMAT.fullmatch(code)) and (is_number or code.count(";") == 3)
