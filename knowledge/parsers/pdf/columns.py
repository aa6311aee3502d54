"""Untangles columns that a PDF draws row by row. Most draw one column after the other."""

from itertools import pairwise

from knowledge.parsers.pdf.lines import Line, join_cells
from knowledge.parsers.pdf.right_to_left import reads_leftwards
from knowledge.parsers.wrapping import ends_sentence

_NARROWEST_COLUMN = 10  # In multiples of the font size.


def in_reading_order(lines: list[Line]) -> list[Line]:
    ordered: list[Line] = []
    start = 0
    while start < len(lines):
        if not lines[start].cells:
            ordered.append(lines[start])
            start += 1
            continue
        gutter = lines[start].cells[1].left - lines[start].size
        end = start + 1
        while end < len(lines) and not _crosses(lines[end], gutter):
            end += 1
        ordered += _by_column(lines[start:end], gutter)
        start = end
    return ordered


def _crosses(line: Line, gutter: float) -> bool:
    return any(cell.left < gutter < cell.right for cell in line.cells or [line])


def _by_column(rows: list[Line], gutter: float) -> list[Line]:
    left, right = [], []
    for row in rows:
        cells = row.cells or (row,)
        if before := [cell for cell in cells if cell.left < gutter]:
            left.append(join_cells(before))
        if after := [cell for cell in cells if cell.left >= gutter]:
            right.append(join_cells(after))
    if sum(bool(row.cells) for row in rows) < 3 or not (_is_prose(left) and _is_prose(right)):
        return rows
    right = in_reading_order(right)
    return right + left if reads_leftwards(left[0].text) else left + right


def _is_prose(lines: list[Line]) -> bool:
    """Unlike the cells of a table, lines of prose fill their column and run on."""
    if len(lines) < 3:
        return False
    widest = max(line.width for line in lines)
    running_on = sum(
        line.width > max(0.7 * widest, _NARROWEST_COLUMN * line.size)
        and not ends_sentence(line.text)
        and following.text[0].isalpha()
        and not following.text[0].isupper()
        for line, following in pairwise(lines)
    )
    return running_on >= 0.4 * (len(lines) - 1)
