"""Finds paragraphs, list items and headings from the size and place of lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import Enum, auto
from itertools import pairwise

from knowledge.parsers.outline import LONGEST_HEADING, Block
from knowledge.parsers.pdf.layout import labelled_rows
from knowledge.parsers.pdf.lines import Line
from knowledge.parsers.pdf.page_breaks import across_pages
from knowledge.parsers.pdf.right_to_left import reads_leftwards
from knowledge.parsers.prose import LIST_MARKER, UNSPACED, ends_sentence, join_wrapped
from knowledge.parsers.rows import has_figures
from knowledge.parsers.tables import Cell, table_blocks

_Font = tuple[float, bool]  # Size, and whether bold.
_Paragraph = list[list[Line]]  # Items or rows, each wrapped over one or more lines.

_HYPHENATED_PREFIXES = {"half", "non", "self", "well"}
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_BROKEN_WORD = re.compile(r"\b([^\W\d]++(?:-[^\W\d]++){0,9})-\n([^\W\d]+)")


class _Break(Enum):
    WRAP = auto()
    LINE = auto()
    PARAGRAPH = auto()


def to_blocks(pages: list[list[Line]]) -> Iterator[Block]:
    lines = [line for page in pages for line in page]
    if not lines:
        return
    vocabulary = _Vocabulary(line.text for line in lines)
    body, spacing = body_font(lines), _usual_spacing(lines)
    paragraphs = [
        paragraph
        for page in across_pages(pages, body[0])
        for paragraph in _paragraphs(page, spacing)
    ]
    sizes = {paragraph[0][0].size for paragraph in paragraphs if _is_heading(paragraph, body)}
    levels = {size: level for level, size in enumerate(sorted(sizes, reverse=True), 1)}
    for paragraph in paragraphs:
        first = paragraph[0][0]
        items = [vocabulary.join([line.text for line in item]) for item in paragraph]
        if first.table:
            rows = [[_unwrapped(cell, vocabulary) for cell in row] for row in first.table]
            yield from (replace(block, page=first.page) for block in table_blocks(rows))
        elif _is_heading(paragraph, body):
            yield Block(vocabulary.join(items), levels[first.size], first.page)
        else:
            labelled = labelled_rows([line for item in paragraph for line in item])
            yield Block("\n".join(labelled or items), page=first.page)


def _unwrapped(cell: Cell, vocabulary: "_Vocabulary") -> Cell:
    texts = (vocabulary.join(block.text.split("\n")) for block in cell.blocks)
    return replace(cell, blocks=[Block(text) for text in texts])


def _font(line: Line) -> _Font:
    return line.size, line.bold


def body_font(lines: Iterable[Line]) -> _Font:
    characters: Counter[_Font] = Counter()
    for line in lines:
        characters[_font(line)] += len(line.text)
    return characters.most_common(1)[0][0]


def _usual_spacing(lines: list[Line]) -> float:
    """The distance between the lines of a paragraph, in multiples of the font size."""
    steps = Counter(
        step
        for line, following in pairwise(lines)
        if _runs_on(line, following) and 0.8 < (step := round(_step(line, following), 1)) < 3
    )
    return steps.most_common(1)[0][0] if steps else 1.4


def _is_heading(paragraph: _Paragraph, body: _Font) -> bool:
    lines = [line for item in paragraph for line in item]
    text = " ".join(line.text for line in lines)
    if (
        len(lines) > 3
        or len(text) > LONGEST_HEADING
        or any(line.cells or line.table for line in lines)
    ):
        return False
    if sum(map(str.isalpha, text)) < 2 or text.endswith((".", ",", ";", "。")) or text[0] == "•":
        return False
    (size, bold), (body_size, _) = _font(lines[0]), body
    if size >= 1.15 * body_size:
        return True
    return bold and size >= body_size - 0.5 and _font(lines[-1]) != body


def _paragraphs(lines: list[Line], spacing: float) -> Iterator[_Paragraph]:
    if not lines:
        return
    paragraph = [[lines[0]]]
    for index, (line, following) in enumerate(pairwise(lines)):
        nearby = lines[max(0, index - 8) : index + 9]
        if _is_subheading(lines, index) or _is_subheading(lines, index + 1):
            paragraph.append([following])
            continue
        match _break_between(line, following, nearby, spacing):
            case _Break.WRAP:
                paragraph[-1].append(following)
            case _Break.LINE if not _ends_prose(paragraph[-1], following):
                paragraph.append([following])
            case _:
                yield paragraph
                paragraph = [[following]]
    yield paragraph


def _is_subheading(lines: list[Line], index: int) -> bool:
    """True of a lone cell between rows of a table, unless a new header follows it."""
    if not 0 < index < len(lines) - 1:
        return False
    above, line, below = lines[index - 1 : index + 2]
    if line.cells or line.table or not above.cells or not below.cells or below.bold:
        return False
    is_close = 0.5 < _step(above, line) < 2 and 0.5 < _step(line, below) < 2
    figures = has_figures({0: below.cells[-1].text})
    return is_close and figures and line.right < above.cells[1].left


def _break_between(line: Line, following: Line, nearby: list[Line], spacing: float) -> _Break:
    if following.runs_over:
        return _Break.WRAP
    if line.table or following.table or abs(line.size - following.size) > 0.08 * line.size:
        return _Break.PARAGRAPH
    step = _step(line, following)
    if step < 0.5:
        # The top of the next column, or the next line of vertical writing.
        return _Break.WRAP if _runs_on(line, following) else _Break.PARAGRAPH
    if line.cells and following.cells and step < 3:
        return _Break.LINE
    if following.cells and following.bold:  # A table starts with its header.
        return _Break.PARAGRAPH
    is_item = line.cells or following.cells or LIST_MARKER.match(following.text)
    wraps = not is_item and _is_full(line, following, nearby)
    # One paragraph may be set more openly than the rest, as with a taller script.
    if step > 1.2 * spacing and not (step < 2.1 and wraps and _runs_on(line, following)):
        return _Break.PARAGRAPH
    if line.bold != following.bold and not (wraps and following.text[0].islower()):
        return _Break.PARAGRAPH
    return _Break.WRAP if wraps else _Break.LINE


def _ends_prose(item: list[Line], following: Line) -> bool:
    is_listed = LIST_MARKER.match(item[0].text) or LIST_MARKER.match(following.text)
    return len(item) > 1 and not is_listed and ends_sentence(item[-1].text)


def _is_full(line: Line, following: Line, nearby: list[Line]) -> bool:
    """Whether the line ended because the next word would not fit on it."""
    column = [
        other
        for other in nearby
        if other.left <= line.right and line.left <= other.right and other.size == line.size
    ]
    widest = max(other.width for other in column)
    if _runs_on(line, following):
        if line.text.endswith("-") or line.width > max(0.7 * widest, 10 * line.size):
            return True
    # In a list, the longest item only seems full. A true margin has sentences running on at it.
    elif widest < 30 * line.size and not any(_runs_on(*pair) for pair in pairwise(column)):
        return False
    if reads_leftwards(line.text):
        room = line.left - min(other.left for other in column)
    else:
        room = max(other.right for other in column) - line.right
    letters = 1 if UNSPACED.match(following.text) else len(following.text.split()[0])
    needed = (letters + 1) * following.width / len(following.text)
    return widest > 10 * line.size and room < 1.2 * needed


def _runs_on(line: Line, following: Line) -> bool:
    first = following.text[0]
    if line.cells or following.cells or ends_sentence(line.text):
        return False
    return first.isalpha() and not first.isupper() and not LIST_MARKER.match(following.text)


def _step(line: Line, following: Line) -> float:
    return (line.bottom - following.bottom) / line.size


class _Vocabulary:
    """Tells a word broken at the end of a line from one that is always written with a hyphen.

    The document is its own dictionary, which works in any language.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        text = _BROKEN_WORD.sub(" ", "\n".join(lines).lower())
        self._words = {word[0] for word in _WORD.finditer(text)}

    def join(self, lines: list[str]) -> str:
        return join_wrapped(_BROKEN_WORD.sub(self._mend, "\n".join(lines)).split("\n"))

    def _mend(self, broken: re.Match[str]) -> str:
        start, end = broken.groups()
        return f"{start}-{end}" if self._has_hyphen(start, end) else start + end

    def _has_hyphen(self, start: str, end: str) -> bool:
        if f"{start}-{end}".lower() in self._words:
            return True
        if f"{start}{end}".lower() in self._words:
            return False
        if start.lower() in _HYPHENATED_PREFIXES:
            return True
        if "-" in start or len(start) == 1 or start[-1].isupper() != end[0].isupper():
            return True
        return all(len(half) > 2 and half.lower() in self._words for half in (start, end))
