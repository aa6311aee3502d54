"""Ranks a person's past turns for a question: how much each bears on it, times how much it says."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from uuid import UUID

import numpy as np
from django.utils import timezone

from conversations.memory.dates import periods_in, without_relative_dates
from conversations.memory.models import MemoryState
from conversations.memory.recall.cache import index_of
from conversations.memory.recall.entries import hashed
from conversations.memory.recall.index import Reach
from conversations.memory.recall.matching import Candidates, match_words
from knowledge.search.terms import terms_of
from ragchat.inference.configured import embedder
from ragchat.inference.encoder import Floats

# Relevance is a sum, in which the question's words count 1.
_MEANING = 1.1
_QUESTION_ANSWERED = 0.3
_CONVERSATION = 0.6
_DATE = 1.0
# Each of these then raises it, or lowers it, by a share.
_LENGTH = 0.15
_ASKING = -0.25
_OPENING = 0.1
_BY_USER = 0.15
_SPEAKER = 0.2
_RECENT = 0.03

_MEANING_FROM_WORDS = 0.6
_FULL_LENGTH = 30  # terms
_RECENT_DAYS = 30
_TOLD_WITHIN_DAYS = 7
_MOST_DATES = 4


@dataclass(frozen=True)
class RankedTurn:
    turn_id: UUID
    score: float
    meaning: float  # its own closeness to the question: 0 is unrelated, and 1 the same
    coverage: float  # the share of the question's words that it holds, by their rarity
    why: tuple[str, ...]  # of "words", "meaning", "neighbour", "date" and "recent"


def rank_turns(
    state: MemoryState,
    question: str,
    reach: Reach,
    k: int,
    vector: Floats | None,
    now: datetime | None = None,
) -> list[RankedTurn]:
    """The best first, before any cut-off. Without the question's `vector`, by words alone."""
    index = index_of(state)
    rows = index.within(reach)
    if not len(rows):
        return []
    turns, today = Candidates(index, rows), (now or timezone.now()).astimezone(UTC).date()
    terms = set(hashed(terms_of(without_relative_dates(question))))
    speakers = turns["speaker"]
    named = np.isin(speakers, list(terms))

    words = match_words(turns, sorted(terms - set(np.unique(speakers[named]).tolist())))
    closeness = _closeness(turns, vector)
    meaning = np.where(np.isnan(closeness), _MEANING_FROM_WORDS * words.own, closeness.clip(0, 1))
    own = (words.own + _MEANING * meaning).astype(np.float32)
    answered = turns.beside(own, -1) * turns.is_reply
    dated = _dated(turns, question, today)
    relevance = words.in_context + _MEANING * meaning + _QUESTION_ANSWERED * answered
    relevance += _CONVERSATION * turns.best_of_conversation(own) + _DATE * dated
    recent = 0.5 ** ((today.toordinal() - turns["day"]).clip(0) / _RECENT_DAYS)
    scores = relevance * (_substance(turns) + _SPEAKER * named + _RECENT * recent)

    reasons = {
        "words": words.coverage > 0,
        "meaning": closeness > 0.25,
        "neighbour": words.in_context - words.own + _QUESTION_ANSWERED * answered > 0.1,
        "date": dated > 0.5,
        "recent": recent > 0.8,
    }
    ids, known = turns["turn"], np.nan_to_num(closeness).clip(0, 1)
    return [
        RankedTurn(
            turn_id=UUID(bytes=bytes(ids[i])),
            score=float(scores[i]),
            meaning=float(known[i]),
            coverage=float(words.coverage[i]),
            why=tuple(reason for reason, holds in reasons.items() if holds[i]),
        )
        for i in np.argsort(-scores, kind="stable")[:k]
    ]


def _closeness(turns: Candidates, vector: Floats | None) -> Floats:
    """Not a number where there are no two vectors of one model to compare."""
    if vector is None:
        return np.full(len(turns), np.nan, np.float32)
    model = embedder()
    return model.relatedness(turns.index.cosines(vector, model.id)[turns.rows])


def _dated(turns: Candidates, question: str, today: date) -> Floats:
    """1 for a turn said on, or telling of, a date that the question names; less for one near it."""
    dated = np.zeros(len(turns), np.float32)
    periods = [each for readings in periods_in(question, today)[:_MOST_DATES] for each in readings]
    if not periods:
        return dated
    day, first_told, last_told = turns["day"], turns["first_day"], turns["last_day"]
    for period in periods:
        first, last = period.first.toordinal(), period.last.toordinal()
        # People tell of things in the days after them more than in the days before.
        away = np.maximum(day - last, 3 * (first - day)).clip(0)
        told = (first_told <= last) & (last_told >= first)
        told &= last_told - first_told <= max(last - first, 31)
        near = np.where(away > 0, 0.7 * np.exp(-away / _TOLD_WITHIN_DAYS), 1)
        np.maximum(dated, np.maximum(near, told), out=dated)
    return dated


def _substance(turns: Candidates) -> Floats:
    """A statement says more than a question, and people open a conversation with their news."""
    length = np.log((1 + turns["terms"].clip(0, _FULL_LENGTH)) / (1 + _FULL_LENGTH))
    substance: Floats = 1 + _LENGTH * length + _ASKING * turns.asking
    substance += _OPENING * (turns["number"] == 1) + _BY_USER * turns["by_user"]
    return substance
