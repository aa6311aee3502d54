"""For a question about a whole file, which no search can serve: passages from all through it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from conversations.answering.excerpts import shown_whole
from knowledge.search.candidates import Candidate
from knowledge.search.ranking import Found, Hit, hit_of
from knowledge.sentences import split_sentences

T = TypeVar("T")

_MOST_PASSAGES = 40
_OPENING_LENGTH = 200


def spread_over(passages: Sequence[Candidate]) -> Found:
    """Each file gets the same share, or a long one would crowd out a short one."""
    files = [list(its) for _, its in groupby(passages, lambda each: each.document_id)]
    chosen = [each for its in files for each in evenly(its, _MOST_PASSAGES // len(files))]
    return Found(tuple(hit_of(each, 0, 0, 0) for each in chosen), len(passages))


def evenly(items: Sequence[T], count: int) -> list[T]:
    """From the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(i * (len(items) - 1) / max(count - 1, 1))] for i in range(count)]


def thinned(hits: Sequence[Hit], fits: Callable[[list[Hit]], bool]) -> list[Hit]:
    choices = (evenly(hits, count) for count in range(len(hits), 1, -1))
    return next(filter(fits, choices), list(hits[:1]))


def opening_of(hit: Hit) -> str:
    """Whole sentences, as one block of Markdown."""
    end = 0
    for sentence in split_sentences(hit.text):
        if end >= _OPENING_LENGTH:
            break
        end = hit.text.find(sentence, end) + len(sentence)
    return shown_whole(replace(hit, text=hit.text[:end]))
