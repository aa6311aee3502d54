"""Sees which memories an answer used, and keeps the model's marks for them from the reader."""

import re
from collections.abc import Iterator
from uuid import UUID

from conversations.answering.exchange import Draft, Exchange
from conversations.governance.erasure.repeats import Erased
from conversations.history.citations import without_citations
from conversations.models import Turn
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import distinct_terms

_MARK = re.compile(r" ?\[m\d{1,4}(?:, ?m?\d{1,4}){0,9}\]")
_UNDECIDED = re.compile(r"(?: ?\[(?:m[\dm, ]{0,60})?| )\Z")


class MemoryMarks:
    """For one reply. What it lets through does not depend on how the reply was split."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._held = draft, ""

    def write(self, piece: str, is_last: bool = False) -> None:
        draft, text = self._draft, self._held + piece
        undecided = None if is_last or not draft.memories else _UNDECIDED.search(text)
        end, start = undecided.start() if undecided else len(text), 0
        self._held = text[end:]
        for mark in _MARK.finditer(text, 0, end) if draft.memories else ():
            draft.write(text[start : mark.start()])
            draft.marks += [(int(n), len(draft.text)) for n in re.findall(r"\d+", mark[0])]
            start = mark.end()
        if rest := text[start:end]:
            draft.write(rest)


def uses_in(exchange: Exchange, draft: Draft) -> dict[UUID, list[list[int]]]:
    """The memories that it marked or repeats, each with the sentences that it marked."""
    if draft.mode != Turn.Mode.MODEL or not draft.memories:
        return {memory.id: [] for memory in draft.memories}
    own = distinct_terms(without_citations(draft.text))
    sentences, uses = list(_sentences(draft.text)), {}
    numbered = [(n, memory, Erased.said(memory.text)) for n, memory in enumerate(draft.memories, 1)]
    if draft.marks or any(said.is_echoed_by(own) for *_, said in numbered):
        given = [exchange.question.content, *(hit.text for hit in draft.sources)]
        own -= distinct_terms("\n".join(given))
    marked = {number for number, _ in draft.marks}
    # A word that two memories share is put down to the one that the answer is more like.
    numbered.sort(key=lambda each: (each[0] not in marked, len(each[2].terms - own)))
    for number, memory, said in numbered:
        places = [place for mark, place in draft.marks if mark == number]
        spans = [next((s for s in sentences[::-1] if s[0] < at), [0, 0]) for at in places]
        if spans or said.is_echoed_by(own):
            uses[memory.id] = spans
            own -= said.terms
    return uses


def _sentences(text: str) -> Iterator[list[int]]:
    end = 0
    for sentence in split_sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        yield [start, end]
