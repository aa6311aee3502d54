"""Undoes a page's layout: interleaved columns, running heads, and tables set by position."""

import re
from collections import Counter
from itertools import pairwise

from knowledge.parsers.pdf.glyphs import Box
from knowledge.parsers.pdf.lines import Line, join_cells
from knowledge.parsers.pdf.right_to_left import reads_leftwards
from knowledge.parsers.prose import ends_sentence
from knowledge.parsers.rows import Row, is_header, is_surely_header, row_lines

_NARROWEST_COLUMN = 10  # In multiples of the font size.
_MOST_RUNS = 500  # A page with more is a map or a drawing, and has no order.

PAGE_NUMBER = re.compile(r"^\W*\d{1,4}\W*$|\bpage \d+(?: ?(?:of|/) ?\d+)?\W*$|^\d+ ?/ ?\d+$", re.I)


def in_reading_order(lines: list[Line]) -> list[Line]:
    """Untangles columns that are drawn row by row. Most PDFs draw one after the other."""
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


def from_the_top(lines: list[Line]) -> list[Line]:
    """Moves what is drawn late, such as a title, ahead of the text that lies right under it."""
    runs: list[list[Line]] = []
    for line in lines:
        if runs and 0 <= runs[-1][-1].bottom - line.bottom < 2 * line.size:
            runs[-1].append(line)
        else:
            runs.append([line])
    if len(runs) > _MOST_RUNS:
        return lines
    ordered: list[tuple[Box, list[Line]]] = []
    place = 0
    for run in runs:
        left, right = min(line.left for line in run), max(line.right for line in run)
        box = left, run[-1].bottom, right, run[0].bottom
        over = [index + 1 for index, (other, _) in enumerate(ordered) if _is_over(other, box)]
        under = [index for index, (other, _) in enumerate(ordered) if _is_over(box, other)]
        # It follows what was drawn just before it, as far as its neighbours allow.
        place = min([max([place, *over]), *under])
        ordered.insert(place, (box, run))
        place += 1
    return [line for _, run in ordered for line in run]


def _is_over(upper: Box, lower: Box) -> bool:
    shared = min(upper[2], lower[2]) - max(upper[0], lower[0])
    return upper[1] > lower[3] and shared > min(upper[2] - upper[0], lower[2] - lower[0]) / 2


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


def without_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Drops page numbers, headers and footers. A first copy stays, as it may name the document."""
    edges = [_set_apart_at_edges(lines) for lines in pages]
    repeats = Counter(key for lines in edges for key in set(map(_key, lines)))
    seen: set[tuple[str, int]] = set()
    kept = []
    for lines, candidates in zip(pages, edges, strict=True):
        running = [line for line in candidates if repeats[_key(line)] >= max(3, len(pages) / 3)]
        dropped = [line for line in running if _key(line) in seen or not _key(line)[0]]
        seen.update(map(_key, running))
        kept.append([line for line in lines if line not in dropped] or lines)
    return kept


def _set_apart_at_edges(lines: list[Line]) -> list[Line]:
    if len(lines) < 2:
        return []
    ordered = sorted(lines, key=lambda line: line.bottom)
    return [
        edge
        for edge, neighbour in (ordered[:2], ordered[:-3:-1])
        if abs(edge.bottom - neighbour.bottom) > 1.8 * edge.size
    ]


def _key(line: Line) -> tuple[str, int]:
    return PAGE_NUMBER.sub("", line.text), round(line.bottom / line.size)


def labelled_rows(lines: list[Line]) -> list[str] | None:
    """Rows with their headers, if the columns clearly line up: a wrong one is worse than none."""
    if len(lines) < 3 or not lines[0].cells or sum(bool(line.cells) for line in lines) < 3:
        return None
    # The column that names the rows often has no header.
    headers = lines[0].cells
    has_corner = all((line.cells or [line])[0].right < headers[0].left for line in lines[1:])
    has_corner &= any(len(line.cells) > len(headers) for line in lines)
    header, rows = _row(lines[0], headers), [_row(line, headers, has_corner) for line in lines[1:]]
    if not header or not all(rows):
        return None
    is_set_apart = lines[0].bold and not lines[1].bold
    if not (is_set_apart or is_surely_header(header, rows)) or not is_header(header, rows):
        return None
    return row_lines([header, *rows], has_header=True)


def _row(line: Line, headers: tuple[Line, ...], has_corner: bool = False) -> Row:
    """Empty unless each cell lies under one header of its own."""
    cells = line.cells or (line,)
    row: Row = {}
    if has_corner:
        row[-1], cells = cells[0].text, cells[1:]
    elif not line.cells:
        return {}
    for position, cell in enumerate(cells):
        above = [
            column
            for column, header in enumerate(headers)
            if header.left < cell.right and cell.left < header.right
        ]
        if not above and len(cells) == len(headers):
            above = [position]
        if len(above) != 1 or above[0] in row:
            return {}
        row[above[0]] = cell.text
    return row
