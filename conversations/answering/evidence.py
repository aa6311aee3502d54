"""Finds what an answer could rest on, in one search."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from conversations.answering.attached import Attached
from conversations.answering.purposes import Purpose, purpose_of
from conversations.answering.tuning import USUAL, Tuning
from conversations.history.window import Window
from conversations.memory.reading.statements import is_about_oneself, only_tells
from conversations.memory.recall.recollection import Recollection
from conversations.memory.recall.search import Memory
from conversations.models import Turn
from knowledge.search.hits import Hit
from knowledge.search.query import Query, build_query, sentences_of
from knowledge.search.ranking import Found
from knowledge.search.shelf import Shelf
from ragchat.inference.chat_requests import Message

_PASSAGES = 40
_TRACED = 20


@dataclass(frozen=True)
class Evidence:
    question: str
    window: Window
    query: Query
    found: Found
    shelf: Shelf
    named: tuple[Hit, ...] = ()  # the openings of the files that the question names
    attached: Attached = field(default_factory=Attached)
    recollection: Recollection = field(default_factory=Recollection)
    tuning: Tuning = USUAL
    is_rewritten: bool = False
    pictures: Mapping[UUID, bytes] = field(default_factory=dict)  # by file, for a model that sees

    @cached_property
    def purpose(self) -> Purpose:
        question = self.question
        for each in self.named:
            names = map(re.escape, (each.filename, PurePosixPath(each.filename).name))
            question = re.sub("|".join(names), "this file", question, flags=re.IGNORECASE)
        closest = max((hit.meaning for hit in self.found.hits), default=0)
        # A file's passages are close to its name, whatever is asked of it.
        return purpose_of(question, min(closest, 0.5) if self.named else closest)

    @property
    def progress_asked_for(self) -> tuple[Memory, ...]:
        progress = self.recollection.progress
        return progress if progress and self.purpose == Purpose.CATCHING_UP else ()

    @property
    def is_small_talk(self) -> bool:
        is_polite = self.purpose in (Purpose.GREETING, Purpose.THANKS, Purpose.ABOUT_ASSISTANT)
        return is_polite or only_tells(self.question)

    @property
    def files_meant(self) -> list[Hit]:
        """The openings of those that it names, or else of those that were just attached."""
        return list(self.named) or self.openings_of(self.attached.new)

    def openings_of(self, files: Collection[UUID]) -> list[Hit]:
        openings = {hit.document_id: hit for hit in self.shelf.own_openings()}
        return [openings[pk] for pk in files if pk in openings]

    @property
    def follows_a_tool(self) -> bool:
        return any(turn.was_served_by_a_tool for turn in self.window.turns[-4:])

    def figures(self) -> dict[str, Any]:
        passages = [
            {
                "passage": hit.passage_id,
                "attachment" if hit.attached else "document": str(hit.document_id),
                "score": round(hit.score, 3),
                "meaning": round(hit.meaning, 3),
                "coverage": round(hit.coverage, 3),
            }
            for hit in self.found.hits[:_TRACED]
        ]
        return {
            "passages": passages,
            "summary_used": bool(self.window.summary),
            "memory_cache_hit": self.recollection.cache_hit,
        }


def gather_evidence(
    shelf: Shelf,
    question: str,
    window: Window,
    tuning: Tuning = USUAL,
    rewritten: str = "",
    recollection: Recollection = Recollection(),  # noqa: B008 (it is frozen)
) -> Evidence:
    """A rewrite leads the search, and what was really asked is still ranked beside it."""
    # A project's new chat goes on from the one before it.
    history = said_in(window) or [Message(m.role, m.text) for m in recollection.progress[1::-1]]
    query = build_query(rewritten or question, history if tuning.history_in_search else [])
    query = replace(query, parts=(*([question] if rewritten else []), *sentences_of(question)))
    if is_about_oneself(question):
        query = replace(query, known=tuple(n for fact in recollection.steering for n in fact.names))
    found = shelf.search(query, _PASSAGES)
    named = tuple(shelf.named_in(question))
    return Evidence(
        question,
        window,
        query,
        found,
        shelf,
        named,
        recollection=recollection,
        tuning=tuning,
        is_rewritten=bool(rewritten),
    )


def said_in(window: Window) -> list[Message]:
    """A declined question still gives the next one its subject; the stock reply to it does not."""
    stock = (Turn.Mode.FIXED, Turn.Mode.CLARIFYING)
    turns = (turn for turn in window.turns if turn.mode not in stock and not turn.declined)
    return [Message(turn.role, turn.content) for turn in turns]
