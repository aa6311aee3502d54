"""Plain text: joins hard-wrapped prose, and leaves lists, tables and logs a line each."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.prose import LIST_MARKER, UNSPACED, ends_sentence, join_wrapped
from knowledge.parsers.types import Parsed

# Nobody wraps prose outside these widths, in columns.
_NARROWEST, _WIDEST = 28, 200

# A short first line that stands alone, and does not end as a sentence or a lead-in does.
_TITLE = re.compile(r"[^\W\d_][^\n\t]{1,118}[^\s.,;:!。]")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RECORD_START = re.compile(
    r"""\s*(?:
        \[?(?:\d{4}[-/]\d\d[-/]\d\d|\w{3}\ +\d\d?)[T\ ]+\d\d?:\d\d  # date and time
      | \[?\d\d?:\d\d:\d\d | \d{1,3}(?:\.\d{1,3}){3}\s              # time; network address
      | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b
      | [A-Z][\w-]{0,20}:\s | [\w.-]{1,40}\ ?=                      # label; setting
      | [>\#$|]\s
    )""",
    re.VERBOSE,
)
_COLUMNS = re.compile(r"\S(?:\t|(?<![.!?:]) {3}| \| )")


def parse(data: bytes) -> Parsed:
    blocks = list(text_blocks(tidy(decode(data))))
    # It stays in the text too, since this is only a guess.
    has_title = len(blocks) > 1 and _TITLE.fullmatch(blocks[0].text)
    return Parsed(to_sections(blocks), title=blocks[0].text if has_title else "")


def text_blocks(text: str) -> Iterator[Block]:
    for has_text, group in groupby(map(str.rstrip, text.split("\n")), key=bool):
        if not has_text:
            continue
        lines = list(group)
        if _starts_with_underlined_heading(lines):
            yield Block(lines[0].strip(), level=1 if "=" in lines[1] else 2)
            del lines[:2]
        yield Block("\n".join(_unwrap(lines)))


def _starts_with_underlined_heading(lines: list[str]) -> bool:
    return len(lines) > 1 and bool(_UNDERLINE.fullmatch(lines[1])) and not _COLUMNS.search(lines[0])


def _unwrap(lines: list[str]) -> Iterator[str]:
    for run in _runs_of_full_lines(lines):
        if _is_prose(run):
            yield join_wrapped(run)
        else:
            yield from map(str.strip, run)


def _runs_of_full_lines(lines: list[str]) -> Iterator[list[str]]:
    # A long address cannot be wrapped, so it says nothing about where the margin is.
    widths = (_width(line) for line in lines if "://" not in line)
    margin = max((width for width in widths if width <= _WIDEST), default=0)
    run = lines[:1]
    for line, following in pairwise(lines):
        if not _may_be_wrapped(line, following, margin):
            yield run
            run = []
        run.append(following)
    yield run


def _may_be_wrapped(line: str, following: str, margin: int) -> bool:
    if LIST_MARKER.match(following) or _RECORD_START.match(following):
        return False
    if _width(line) > _WIDEST or _COLUMNS.search(line) or _COLUMNS.search(following):
        return False
    next_word = following.split(maxsplit=1)[0]
    width_with_word = _width(line) + 1 + (2 if UNSPACED.match(next_word) else len(next_word))
    # People who wrap by hand leave a ragged edge; a lower-case start shows that they went on.
    share = 0.6 if next_word[0].islower() else 0.85
    return width_with_word >= max(_NARROWEST, margin * share)


def _is_prose(run: list[str]) -> bool:
    """Lines of like length may also be a list, but then no sentence runs across them."""
    if all(map(ends_sentence, run[:-1])):
        return False
    if ends_sentence(run[-1]) or any("。" in line for line in run):
        return True
    starts_lower = [line.lstrip()[0].islower() for line in run]
    if all(starts_lower):
        return any(". " in line for line in run)
    return sum(starts_lower[1:]) * 3 >= len(run) - 1


def _width(line: str) -> int:
    if line.isascii() or len(line) > _WIDEST:
        return len(line)
    return len(line) + len(UNSPACED.findall(line))
