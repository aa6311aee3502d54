"""Groups glyphs into lines, in the order that the PDF draws them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import dist
from statistics import median

from knowledge.parsers.pdf.glyphs import Glyph
from knowledge.parsers.pdf.right_to_left import RIGHT_TO_LEFT, logical_text, reads_leftwards
from knowledge.parsers.prose import LIST_MARKER, UNSPACED
from knowledge.parsers.tables import Cell

_SECTION_NUMBER = re.compile(r"\d{1,2}(\.\d{1,2})*\.?|o")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    page: int
    left: float
    right: float
    bottom: float
    size: float
    bold: bool
    # The parts between wide gaps, if there are any: table cells, or text in several columns.
    cells: tuple["Line", ...] = ()
    table: tuple[tuple[Cell, ...], ...] = ()  # If it stands for a whole ruled table, its rows.
    runs_over: bool = False  # It was brought back from the next page, to end a sentence.

    @property
    def width(self) -> float:
        return self.right - self.left


def to_lines(glyphs: list[Glyph], page: int) -> list[Line]:
    lines: list[Line] = []
    copies: dict[str, Line] = {}
    for row in _rows(glyphs):
        line = join_cells([_line(cell, page) for cell in _cells(row)])
        copy, copies[line.text] = copies.get(line.text), line
        # Text is drawn twice, a little apart, to look bold or to cast a shadow.
        if not copy or dist((copy.left, copy.bottom), (line.left, line.bottom)) > line.size / 5:
            lines.append(line)
    return lines


def join_cells(cells: list[Line]) -> Line:
    if len(cells) == 1:
        return cells[0]
    cells = sorted(cells, key=lambda cell: cell.left)
    leftwards = reads_leftwards("".join(cell.text for cell in cells))
    texts = [cell.text for cell in (cells[::-1] if leftwards else cells)]
    marked = LIST_MARKER.fullmatch(f"{texts[0]} ") or _SECTION_NUMBER.fullmatch(texts[0])
    main = max(cells, key=lambda cell: len(cell.text))
    return Line(
        " ".join(texts),
        main.page,
        cells[0].left,
        max(cell.right for cell in cells),
        main.bottom,
        main.size,
        all(cell.bold for cell in cells),
        cells=() if marked and len(cells) == 2 else tuple(cells),
    )


def _rows(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    row: list[Glyph] = []
    for glyph in glyphs:
        if row and not (_is_level(row[-1], glyph) or _is_vertical_writing(row, glyph)):
            yield row
            row = []
        row.append(glyph)
    if row:
        yield row


def _is_level(before: Glyph, glyph: Glyph) -> bool:
    if before.style.quarter_turns != glyph.style.quarter_turns:
        return False
    if before.bottom == glyph.bottom or unicodedata.combining(glyph.text[0]):
        return True
    # Some fonts claim a great height, and would seem to overlap the next line.
    if abs(before.bottom - glyph.bottom) > 0.75 * max(before.style.size, glyph.style.size):
        return False
    return min(before.top, glyph.top) >= max(before.bottom, glyph.bottom)


def _is_vertical_writing(row: list[Glyph], glyph: Glyph) -> bool:
    size = glyph.style.size
    return (
        abs(row[0].left - glyph.left) < 0.8 * size
        and abs(row[-1].left - glyph.left) < 0.8 * size
        and 0 < row[-1].bottom - glyph.bottom < 1.15 * size
        and bool(UNSPACED.match(glyph.text))
    )


def _cells(row: list[Glyph]) -> Iterator[list[Glyph]]:
    if RIGHT_TO_LEFT.search("".join(glyph.text for glyph in row)):
        row = sorted(row, key=lambda glyph: glyph.left + glyph.right)
    gaps = [(after.left - before.right) / after.style.size for before, after in pairwise(row)]
    justified = _is_justified([gap for gap in gaps if gap > 0.15])
    start = 0
    for end, gap in enumerate(gaps, 1):
        if (gap > 1.15 and not justified) or gap < -3:
            yield row[start:end]
            start = end
    yield row[start:]


def _is_justified(spaces: list[float]) -> bool:
    """Justified text has wide spaces too, but all of them are stretched, and about equally."""
    if len(spaces) < 2 or min(spaces) < 0.4 or max(spaces) > 3:
        return False
    # Some typesetters stretch the space after a sentence three times as far.
    return max(spaces) < min(spaces) * (3.5 if median(spaces) < 1.15 else 1.2)


def _line(glyphs: list[Glyph], page: int) -> Line:
    size = Counter(glyph.style.size for glyph in glyphs).most_common(1)[0][0]
    if RIGHT_TO_LEFT.search("".join(glyph.text for glyph in glyphs)):
        text = logical_text(glyphs)
    else:
        pitch = _pitch(glyphs, size)
        text = glyphs[0].text + "".join(
            _separator(before, glyph, pitch) + glyph.text for before, glyph in pairwise(glyphs)
        )
    return Line(
        unicodedata.normalize("NFC", text),
        page,
        left=min(glyph.left for glyph in glyphs),
        right=max(glyph.right for glyph in glyphs),
        bottom=next(glyph.bottom for glyph in glyphs if glyph.style.size == size),
        size=size,
        bold=all(glyph.style.bold for glyph in glyphs if glyph.text.isalnum()),
    )


def _pitch(glyphs: list[Glyph], size: float) -> float | None:
    """Letters that are placed one by one at even steps, as for fake bold, leave uneven gaps."""
    if len(glyphs) < 4 or any(before.style is after.style for before, after in pairwise(glyphs)):
        return None
    steps = Counter(round(after.left - before.left, 1) for before, after in pairwise(glyphs))
    step, count = steps.most_common(1)[0]
    return step if count > 0.6 * len(glyphs) and step < 0.7 * size else None


def _separator(before: Glyph, glyph: Glyph, pitch: float | None) -> str:
    size = before.style.size
    if round(glyph.left - before.left, 1) == pitch and glyph.style.size == size:
        return ""
    is_raised = glyph.style.size < 0.9 * size and glyph.bottom - before.bottom > 0.2 * size
    is_close = glyph.left - before.right < 0.15 * size
    if is_raised and is_close and (glyph.text.isdigit() or glyph.text in "-−–+"):
        return "^"  # Otherwise 10² would read as 102.
    return " " if _starts_word(before, glyph) else ""


def _starts_word(before: Glyph, glyph: Glyph) -> bool:
    if glyph.after_space:
        return True
    if before.style is glyph.style:
        return False
    # A footnote mark must not become another digit of the number that it follows.
    if before.style.size != glyph.style.size and before.text.isdigit() and glyph.text.isdigit():
        return True
    gap = glyph.left - before.right
    return gap > 0.2 * max(before.style.size, glyph.style.size) and not UNSPACED.match(glyph.text)
