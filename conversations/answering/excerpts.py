"""Cuts from a passage the unbroken stretch that answers a question, as one block of Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from conversations.history.markdown import as_markdown
from knowledge.search.hits import Hit
from knowledge.search.sentences import split_sentences
from ragchat.base.text import clean_line
from ragchat.inference.configured import reranker

_SENTENCES_JUDGED = 20
_LIST_MARKER = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")


@dataclass(frozen=True)
class _Sentence:
    text: str
    opens_line: bool


def excerpt_of(hit: Hit, question: str, length: int) -> str:
    """About `length` characters around the sentence that matches best, which is marked."""
    sentences = _sentences_of(hit.text)
    if len(sentences) == 1:
        return _shown(sentences, marked=0)
    heading = hit.heading.rpartition(" > ")[2] or hit.title
    judged = [f"{heading}: {each.text}".removeprefix(": ") for each in sentences]
    best = int(reranker().score(question, judged[:_SENTENCES_JUDGED]).argmax())
    start, end = _stretch(sentences, best, length)
    return _shown(sentences[start:end], marked=best - start)


def opening_of(hit: Hit, length: int) -> str:
    sentences = _sentences_of(hit.text)
    return _shown(sentences[: _stretch(sentences, 0, length)[1]])


def under_its_name(hit: Hit, excerpt: str, number: int) -> str:
    """One paragraph that ends with its number, which is how an erasure finds it."""
    place = [hit.filename, hit.heading.rpartition(" > ")[2], f"page {hit.page}" * bool(hit.page)]
    name = as_markdown(clean_line(" › ".join(filter(None, place))))
    return f"#### {name}\n{excerpt} [{number}]"


def _sentences_of(text: str) -> list[_Sentence]:
    return [
        _Sentence(sentence, place == 0)
        for line in text.splitlines()
        for place, sentence in enumerate(split_sentences(line))
    ]


def _stretch(sentences: Sequence[_Sentence], place: int, length: int) -> tuple[int, int]:
    """It grows onwards twice as readily as backwards, since a point is made and then explained."""
    start, end = place, place + 1
    length -= len(sentences[place].text)
    while True:
        sides = [start - 1, end] if end - place > 2 * (place - start) + 1 else [end, start - 1]
        fitting = [i for i in sides if 0 <= i < len(sentences) and len(sentences[i].text) <= length]
        if not fitting:
            return start, end
        length -= len(sentences[fitting[0]].text)
        start, end = min(start, fitting[0]), max(end, fitting[0] + 1)


def _shown(sentences: Sequence[_Sentence], marked: int | None = None) -> str:
    shown = ""
    for place, sentence in enumerate(sentences):
        marker = _LIST_MARKER.match(sentence.text) if sentence.opens_line else None
        bullet = marker[0].replace("•", "-") if marker else ""
        text = as_markdown(sentence.text[len(bullet) :])
        shown += ("\n" if sentence.opens_line else " ") + bullet
        shown += f"**{text}**" if place == marked else text
    return shown.strip()
