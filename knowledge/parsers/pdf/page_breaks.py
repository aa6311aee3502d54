"""Mends what a page break cuts: a sentence, or a table that goes on without its header."""

import re
from dataclasses import replace
from itertools import pairwise

from knowledge.parsers.pdf.layout import PAGE_NUMBER
from knowledge.parsers.pdf.lines import Line
from knowledge.parsers.prose import LIST_MARKER, ends_sentence

_SENTENCE_END = re.compile(r"""[.!?؟।]["'”’»)]*(?=$|\s+[^\sa-z\d])|[。！？]""")
_MOST_LINES = 8


def across_pages(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    pages = [list(lines) for lines in pages]
    for before, after in pairwise(pages):
        # Footnotes and page numbers stand between the two halves.
        ends, starts = _main_text(before, body_size), _main_text(after, body_size)
        if len(ends) > 1 and _is_footer(before[ends[-1]], before[ends[-2]]):
            ends.pop()
        if not ends or not starts:
            continue
        last, first = before[ends[-1]], after[starts[0]]
        if last.table and first.table:
            after[starts[0]] = _with_header(first, last)
        elif _breaks_off(last, first, max(before[index].width for index in ends[-_MOST_LINES:])):
            before[ends[-1] + 1 : ends[-1] + 1] = _take_rest(after, starts[0])
    return pages


def _main_text(lines: list[Line], body_size: float) -> list[int]:
    return [
        index
        for index, line in enumerate(lines)
        if line.table
        or (
            line.size > 0.92 * body_size
            and not (len(line.text) < 20 and PAGE_NUMBER.search(line.text))
        )
    ]


def _is_footer(line: Line, above: Line) -> bool:
    is_apart = above.bottom - line.bottom > 3 * line.size and line.width < 0.75 * above.width
    return is_apart and not line.table and not ends_sentence(line.text)


def _with_header(rest: Line, start: Line) -> Line:
    header, first = start.table[0], rest.table[0]
    is_same_table = len(header) == len(first) and abs(rest.width - start.width) < 3
    is_bold = [all(cell.stands_out for cell in row if cell.blocks) for row in (header, first)]
    if not is_same_table or is_bold != [True, False] or any(cell.rows > 1 for cell in header):
        return rest
    return replace(rest, table=(header, *rest.table))


def _breaks_off(last: Line, first: Line, column_width: float) -> bool:
    if last.cells or last.table or first.cells or first.table or LIST_MARKER.match(first.text):
        return False
    if ends_sentence(last.text) or last.size != first.size or last.bold != first.bold:
        return False
    # A capital may start a name or something new, so only a full line of prose runs on into one.
    shortest = 10 if first.text[0].islower() else 25
    return last.width > max(0.75 * column_width, shortest * last.size)


def _take_rest(lines: list[Line], start: int) -> list[Line]:
    """Takes only the rest of the sentence, so that what follows is cited by its own page."""
    taken: list[Line] = []
    for line in lines[start : start + _MOST_LINES]:
        is_apart = taken and abs(taken[-1].bottom - line.bottom) > 2.5 * line.size
        if is_apart or line.cells or line.table or line.size != lines[start].size:
            break
        end = _SENTENCE_END.search(line.text)
        taken.append(replace(line, text=line.text[: end.end() if end else None], runs_over=True))
        if end:
            rest = line.text[end.end() :].strip()
            lines[start : start + len(taken)] = [replace(line, text=rest)] if rest else []
            return taken
    if not lines[start].text[0].islower():  # With no end in sight, it was a title or a list.
        return []
    del lines[start : start + len(taken)]
    return taken
