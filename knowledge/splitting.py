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


def split_sections(
    sections: Iterable[Section], count_tokens: Callable[[str], int], max_tokens: int
) -> Iterator[Section]:
    """`max_tokens` limits a passage's text alone: leave room for a heading embedded with it."""
    for section in sections:
        for text in _split(section.text, count_tokens, max_tokens):
            yield replace(section, text=text)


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
