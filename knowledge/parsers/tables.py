"""Tables in documents, whose cells can be merged and can hold paragraphs or other tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.parsers.outline import Block
from knowledge.parsers.rows import (
    MAX_MERGED_CELLS,
    Bold,
    Row,
    Spanned,
    check_cell_count,
    has_figures,
    row_lines,
)

_WIDEST_SPAN = 100


@dataclass(frozen=True, slots=True)
class Cell:
    blocks: Sequence[Block] = ()
    columns: int = 1
    rows: int = 1
    stands_out: bool = False  # Marked as a header, or set in bold.
    continues_above: bool = False


def table_blocks(table: Sequence[Sequence[Cell]]) -> list[Block]:
    filled = [cells for row in table if (cells := [cell for cell in row if _text(cell)])]
    # A single row or column only arranges text on the page.
    if all(len(row) == 1 for row in table) or (len(filled) == 1 and _has_structure(filled[0])):
        return [block for row in filled for cell in row for block in cell.blocks]
    if _is_form(filled):
        lines = [": ".join(_text(cell).rstrip(":") for cell in row) for row in filled]
    else:
        has_header = bool(filled) and len(filled[0]) > 1 and _all_stand_out(filled[0])
        lines = row_lines([row for row in _grid(table) if row], has_header, names_empty=True)
    return [Block("\n".join(lines))]


def _has_structure(row: Sequence[Cell]) -> bool:
    return any(len(cell.blocks) > 1 or "\n" in cell.blocks[0].text for cell in row)


def _all_stand_out(row: Sequence[Cell]) -> bool:
    return all(cell.stands_out for cell in row)


def _is_form(rows: Sequence[Sequence[Cell]]) -> bool:
    """True of labels on the left with their values on the right."""
    pairs = [row for row in rows if len(row) > 1]
    if not pairs or _all_stand_out(pairs[0]):
        return False
    if any(len(row) != 2 for row in pairs):
        return False
    # Under a header the values are alike, whereas a form's are a mix of words and figures.
    figures = sum(has_figures({0: _text(value)}) for _, value in pairs[1:])
    is_mixed = 0 < figures <= (len(pairs) - 1) * 2 / 3
    return is_mixed or all(label.stands_out for label, _ in pairs)


def _grid(table: Sequence[Sequence[Cell]]) -> list[Row]:
    grid: list[Row] = [{} for _ in table]
    merged = 0
    for index, cells in enumerate(table):
        column = 0
        for cell in cells:
            while column in grid[index]:
                column += 1
            text = grid[index - 1].get(column, "") if cell.continues_above else _text(cell)
            covered, width = grid[index : index + cell.rows], min(cell.columns, _WIDEST_SPAN)
            merged += len(covered) * width - 1
            check_cell_count(merged, MAX_MERGED_CELLS)
            for row in covered:
                row.update(dict.fromkeys(range(column + 1, column + width), Spanned(text)))
                row[column] = Bold(text) if cell.stands_out else text
    return [{column: row[column] for column in sorted(row) if row[column]} for row in grid]


def _text(cell: Cell) -> str:
    # The rows of a table inside the cell must stay apart.
    parts = (
        block.text.replace("\n", " | " if "; " in block.text else " ") for block in cell.blocks
    )
    return " ".join(" ".join(parts).split())
