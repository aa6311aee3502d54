"""Reads a table by its ruling lines, which say where a cell ends however its text wraps."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from knowledge.parsers.outline import Block
from knowledge.parsers.pdf.glyphs import Box, Glyph, turned
from knowledge.parsers.pdf.lines import Line, to_lines
from knowledge.parsers.pdf.right_to_left import reads_leftwards
from knowledge.parsers.pdf.rules import Grid, Rule
from knowledge.parsers.rows import has_figures
from knowledge.parsers.tables import Cell

_LONGEST_CELL = 1500  # Characters. With more, the lines only frame parts of the page.

_Cells = dict[Box, list[Line]]


def lines_and_tables(glyphs: list[Glyph], grids: list[Grid], turns: int, page: int) -> list[Line]:
    """A table is one line, which stands where its first glyph was drawn."""
    middles = [_middle(glyph, turns) for glyph in glyphs] if grids else []
    owners: list[Line | None] = [None] * len(glyphs)
    for grid in grids:
        inside: dict[Box, list[int]] = defaultdict(list)
        for index, (x, y) in enumerate(middles):
            if not owners[index] and (box := _cell_at(grid, x, y)):
                inside[box].append(index)
        cells = {box: to_lines([glyphs[i] for i in each], page) for box, each in inside.items()}
        if table := _table(cells):
            for index in (index for each in inside.values() for index in each):
                owners[index] = table
    lines: list[Line] = []
    for table, run in groupby(zip(owners, glyphs, strict=True), key=lambda pair: pair[0]):
        if not table:
            lines += to_lines([glyph for _, glyph in run], page)
        elif table not in lines:
            lines.append(table)
    return lines


def _middle(glyph: Glyph, turns: int) -> tuple[float, float]:
    """As the page's main text lies, for headers can be set sideways."""
    x, y = (glyph.left + glyph.right) / 2, (glyph.bottom + glyph.top) / 2
    return turned((x, y, x, y), (turns - glyph.style.quarter_turns) % 4)[:2]


def _cell_at(grid: Grid, x: float, y: float) -> Box | None:
    if not (
        grid.level[0].at < y < grid.level[-1].at and grid.upright[0].at < x < grid.upright[-1].at
    ):
        return None
    (left, right), (bottom, top) = _between(grid.upright, x, y), _between(grid.level, y, x)
    return left, bottom, right, top


def _between(rules: list[Rule], place: float, along: float) -> tuple[float, float]:
    places = [
        rules[0].at,
        *(rule.at for rule in rules if rule.start <= along <= rule.end),
        rules[-1].at,
    ]
    index = bisect(places, place)
    return places[index - 1], places[index]


def _table(cells: _Cells) -> Line | None:
    """None unless it is clearly a table: a wrong header is worse than none."""
    cells = dict(_with_unruled_rows(cells))
    if not _is_table(cells) or not (rows := _rows(cells)):
        return None
    lines = [line for each in cells.values() for line in each]
    lefts, bottoms, rights, _ = zip(*cells, strict=True)
    return replace(
        lines[0],
        text=" ".join(line.text for line in lines),
        left=min(lefts),
        right=max(rights),
        bottom=min(bottoms),
        cells=(),
        table=rows,
    )


def _bands(cells: _Cells) -> list[_Cells]:
    """The cells that start at the same height, from the top."""
    bands: dict[float, _Cells] = defaultdict(dict)
    for box in sorted(cells, key=lambda box: (-box[3], box[0])):
        bands[box[3]][box] = cells[box]
    return list(bands.values())


def _with_unruled_rows(cells: _Cells) -> Iterator[tuple[Box, list[Line]]]:
    for band in _bands(cells):
        starts = _row_starts(list(band.values()))
        for box, lines in band.items():
            left, bottom, right, top = box
            # A lone line between two rows belongs to both.
            offsets = (abs(lines[0].bottom - start.bottom) / start.size for start in starts)
            if not starts or (len(lines) == 1 and min(offsets) > 0.25):
                yield box, lines
                continue
            cuts = [start.bottom + start.size / 2 for start in starts[1:]]
            edges = [top, *(cut for cut in cuts if bottom < cut < top), bottom]
            parts = defaultdict(list)
            for line in lines:
                parts[sum(line.bottom < cut for cut in edges[1:-1])].append(line)
            for row, part in parts.items():
                yield (left, edges[row + 1], right, edges[row]), part


def _row_starts(band: list[list[Line]]) -> list[Line]:
    """Figures do not wrap, so a stack of them marks rows that have no rule between them."""
    stacks = [
        lines
        for lines in band
        if len(lines) > 1 and all(has_figures({0: line.text}) for line in lines)
    ]
    # One stack alone may be a list, such as of telephone numbers.
    if len(stacks) > 1 or (stacks and len(set(map(len, band))) == 1):
        tallest = max(stacks, key=len)
        return sorted(tallest, key=lambda line: -line.bottom)
    return []


def _is_table(cells: _Cells) -> bool:
    bands = [band for band in _bands(cells) if len(band) > 1]
    if len(bands) < 2:
        return False
    for lines in cells.values():
        has_columns = sum(bool(line.cells) for line in lines) > max(1, len(lines) / 2)
        if has_columns or sum(len(line.text) for line in lines) > _LONGEST_CELL:
            return False
    # With rules only around the header and the total, the whole body would seem to be one row.
    return len(bands) > 3 or all(min(map(len, band.values())) < 3 for band in bands)


def _rows(cells: _Cells) -> tuple[tuple[Cell, ...], ...]:
    """Empty if cells overlap, as the boxes of a diagram do."""
    xs, ys = sorted({box[0] for box in cells}), sorted({box[3] for box in cells}, reverse=True)
    places: dict[tuple[int, int], Cell | None] = {}
    for (left, bottom, right, top), lines in cells.items():
        across = [column for column, x in enumerate(xs) if left <= x < right]
        down = [row for row, y in enumerate(ys) if bottom < y <= top]
        covered = [(row, column) for row in down for column in across]
        if not covered or any(place in places for place in covered):
            return ()
        places |= dict.fromkeys(covered)
        text = Block("\n".join(line.text for line in lines))
        places[covered[0]] = Cell([text], len(across), len(down), all(line.bold for line in lines))
    rows = (
        tuple(filter(None, (places.get((row, column), Cell()) for column in range(len(xs)))))
        for row in range(len(ys))
    )
    is_leftward = reads_leftwards("".join(line.text for each in cells.values() for line in each))
    return tuple(row[::-1] if is_leftward else row for row in rows)
