"""Picks the sentences of a passage that answer a question, as one block of Markdown."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conversations.history.markdown import as_markdown
from knowledge.search.ranking import Hit
from knowledge.search.sentences import split_sentences
from ragchat.inference.configured import reranker

_LENGTH = 450  # characters; an answer found by a small model needs a little around it
_LONGEST = 800  # when the best sentence opens a list
_SENTENCES_JUDGED = 30
_LIST_MARKER = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")
_CARRIES_ON = re.compile(
    r"(?:It|Its|They|Their|This|These|That|Those|He|She|His|Her|However|But|Otherwise|After that"
    r"|Then|If so|If not|Unless|Except|Instead)\b"
)
_OPENING_LENGTH = 200


@dataclass(frozen=True)
class _Sentence:
    text: str
    opens_line: bool
    opens_paragraph: bool


def excerpt_of(hit: Hit, question: str) -> str:
    if len(hit.text) <= _LENGTH:
        return shown_whole(hit)
    sentences = _sentences_of(hit.text)
    heading = hit.heading.rpartition(" > ")[2] or hit.title
    judged = [f"{heading}: {each.text}".removeprefix(": ") for each in sentences]
    scores = reranker().score(question, judged[:_SENTENCES_JUDGED])
    best, *others = map(int, np.argsort(-scores, kind="stable"))
    places = _with_neighbours(sentences, best)
    for place in others:
        more = places | _with_neighbours(sentences, place)
        if _length(sentences, more) > _LENGTH:
            break
        places = more
    return _shown(sentences, places)


def shown_whole(hit: Hit) -> str:
    sentences = _sentences_of(hit.text)
    return _shown(sentences, range(len(sentences)))


def _sentences_of(text: str) -> list[_Sentence]:
    return [
        _Sentence(sentence, place == 0, place == number == 0)
        for paragraph in text.split("\n\n")
        for number, line in enumerate(paragraph.splitlines())
        for place, sentence in enumerate(split_sentences(line))
    ]


def _with_neighbours(sentences: Sequence[_Sentence], place: int) -> set[int]:
    """What a sentence cannot be read without: what "it" is, or what a heading or colon opens."""
    text = sentences[place].text
    places = {place - 1, place} if place and _CARRIES_ON.match(text) else {place}
    is_item = bool(_LIST_MARKER.match(text))
    opens_something = not is_item and not text.endswith((".", "。", "!"))
    for after in range(place + 1, len(sentences)):
        following = sentences[after]
        in_list = text.endswith(":") and not following.opens_paragraph
        needed = in_list or (opens_something and after == place + 1)
        if not (needed or _CARRIES_ON.match(following.text)):
            break
        if _length(sentences, places | {after}) > (_LONGEST if needed else _LENGTH):
            break
        places.add(after)
    return places


def _length(sentences: Sequence[_Sentence], places: Collection[int]) -> int:
    return sum(len(sentences[place].text) for place in places)


def _shown(sentences: Sequence[_Sentence], places: Collection[int]) -> str:
    shown = ""
    for place in sorted(places):
        sentence = sentences[place]
        if shown:
            shown += "\n" if sentence.opens_line else " " if place - 1 in places else " … "
        marker = _LIST_MARKER.match(sentence.text) if sentence.opens_line else None
        bullet = marker[0].replace("•", "-") if marker else ""
        shown += bullet + as_markdown(sentence.text[len(bullet) :])
    return shown


def opening_of(hit: Hit) -> str:
    """Whole sentences, as one block of Markdown."""
    end = 0
    for sentence in split_sentences(hit.text):
        if end >= _OPENING_LENGTH:
            break
        end = hit.text.find(sentence, end) + len(sentence)
    return shown_whole(replace(hit, text=hit.text[:end]))
