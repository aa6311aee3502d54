"""Cuts sections into passages that fit the embedding model."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from knowledge.parsers.types import Section

# The tokenizer never sees more than this at once, which keeps the work linear in the text.
_MOST_CHARACTERS_PER_TOKEN = 16

# Where to cut, best first. Each match ends where the passage would.
_BOUNDARIES = (
    re.compile(r"\n\n"),
    re.compile(r"\n"),
    re.compile(r"[.!?…؟।][\"'”’»)\]]?\s(?![a-z\d])|[。！？][」』）”]?"),
    re.compile(r"[.!?;:]\s|[；：]"),
    re.compile(r"[,،]\s|[，、]"),
    re.compile(r"\s"),
)
_TEXT = re.compile(r"\S")
_HEADER = r"[^;:\n]{1,120}: "
_NEXT_FIELD = re.compile(f"; (?={_HEADER})")
_ROW = re.compile(f"^(?=.*; {_HEADER})[^\n;:]{{1,120}}[:;] .*", re.MULTILINE)


def split_sections(
    sections: Iterable[Section], count_tokens: Callable[[str], int], max_tokens: int
) -> Iterator[Section]:
    """`max_tokens` limits a passage's text alone: leave room for a heading embedded with it."""
    for section in sections:
        for text in _split_around_rows(section.text, count_tokens, max_tokens):
            yield replace(section, text=text)


def _split_around_rows(
    text: str, count_tokens: Callable[[str], int], max_tokens: int
) -> Iterator[str]:
    """Short table rows are cut between. A long one gets passages of its own."""
    start, short = 0, max_tokens * 2 // 5
    for row in _ROW.finditer(text):
        if len(row[0].encode()) > short and not _fits(row[0], count_tokens, short):
            yield from _split(text[start : row.start()], count_tokens, max_tokens)
            yield from _split_row(row[0], count_tokens, max_tokens)
            start = row.end()
    yield from _split(text[start:], count_tokens, max_tokens)


def _split_row(row: str, count_tokens: Callable[[str], int], max_tokens: int) -> Iterator[str]:
    """Each part repeats the first field, which says what the row is about, and has its headers."""
    if _fits(row, count_tokens, max_tokens):
        yield row
        return
    fields = _NEXT_FIELD.split(row)
    has_key = _fits(f"{fields[0]}; ", count_tokens, max_tokens // 4)
    key = f"{fields.pop(0)}; " if has_key else ""
    passage = ""
    for field in fields:
        if passage and _fits(f"{passage}; {field}", count_tokens, max_tokens):
            passage = f"{passage}; {field}"
            continue
        if passage:
            yield passage
        header = re.match(_HEADER, field)
        label = header[0] if header and count_tokens(key + header[0]) < max_tokens * 0.7 else ""
        *full, passage = _split_after(key + label, field[len(label) :], count_tokens, max_tokens)
        yield from full
    yield passage


def _split_after(
    prefix: str, text: str, count_tokens: Callable[[str], int], max_tokens: int
) -> list[str]:
    parts = _split(text, lambda part: count_tokens(prefix + part), max_tokens)
    return [prefix + part for part in parts] or [prefix.rstrip()]


def _fits(text: str, count_tokens: Callable[[str], int], max_tokens: int) -> bool:
    return len(text) <= max_tokens * _MOST_CHARACTERS_PER_TOKEN and count_tokens(text) <= max_tokens


def _split(text: str, count_tokens: Callable[[str], int], max_tokens: int) -> Iterator[str]:
    text = text.rstrip()
    longest = reach = max(1, max_tokens) * _MOST_CHARACTERS_PER_TOKEN
    start = 0
    while found := _TEXT.search(text, start):
        start = _with_indentation(text, start, found.start())
        remaining = len(text) - start
        passage = _shorten_to_fit(text[start : start + reach], count_tokens, max_tokens)
        if len(passage) < remaining:
            reach = min(longest, len(passage) * 3 // 2 + 1)
            # Neither this passage nor the last may be a scrap.
            least = len(passage) // 4
            passage = passage[: _best_cut(passage[: remaining - least], least)]
            # A tokenizer can count more tokens in a shorter text.
            passage = _shorten_to_fit(passage, count_tokens, max_tokens)
        start += len(passage)
        if passage.strip():
            yield passage.rstrip()


def _with_indentation(text: str, start: int, first_letter: int) -> int:
    """Where a passage begins: at the start of its line if it is indented, as code may be."""
    line_break = text.rfind("\n", max(0, start - 1), first_letter)
    return line_break + 1 if line_break >= 0 else first_letter


def _shorten_to_fit(text: str, count_tokens: Callable[[str], int], max_tokens: int) -> str:
    while (tokens := count_tokens(text.rstrip())) > max_tokens:
        if len(text) == 1:
            raise ValueError(f"A single character needs more than {max_tokens} tokens.")
        # Aiming a little short saves creeping up on the limit.
        text = text[: max(1, int(len(text) * 0.97 * max_tokens / tokens))]
    return text


def _best_cut(text: str, least: int) -> int:
    for boundary in _BOUNDARIES:
        if cuts := [found.end() for found in boundary.finditer(text, least)]:
            return cuts[-1]
    return len(text)
