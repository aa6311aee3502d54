"""BM25, worked out here from the counts in the database, so both profiles score alike."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import numpy as np
from django.db.models import QuerySet

from knowledge.models import IndexState, Term
from ragchat.base.prepared import prepared
from ragchat.inference.encoder import Floats

_SATURATION = 0.9
_LENGTH_EFFECT = 0.5
_MAX_TERMS = 400
# The index is asked for the rarest terms only: its time grows with the passages that match.
_TERMS_ASKED = 16
_MATCHES_ASKED = 6000


@dataclass(frozen=True)
class WordStatistics:
    passages: int
    average_length: float
    holders: Mapping[str, int]

    @classmethod
    def of(cls, terms: Iterable[str]) -> Self:
        state, known = index_state(), holders_of(list(dict.fromkeys(terms))[:_MAX_TERMS])
        return cls(state.passages, state.terms / state.passages if state.terms else 1, known)

    def including(self, terms: Iterable[str], passages: Sequence[Counter[str]]) -> Self:
        """As if these passages were in the index too."""
        if not passages:
            return self
        wanted, count = set(terms), self.passages + len(passages)
        holders = Counter(self.holders)
        holders.update(term for held in passages for term in wanted & held.keys())
        length = self.passages * self.average_length + sum(held.total() for held in passages)
        return type(self)(count, length / count or 1, dict(holders))

    def rarity(self, term: str) -> float:
        holders = self.holders.get(term, 0)
        return math.log(1 + (max(self.passages - holders, 0) + 0.5) / (holders + 0.5))

    def rarest(self, terms: Iterable[str]) -> dict[str, float]:
        chosen: dict[str, float] = {}
        matches = 0
        for holders, term in sorted((self.holders[t], t) for t in set(terms) if t in self.holders):
            matches += holders
            if chosen and (matches > _MATCHES_ASKED or len(chosen) == _TERMS_ASKED):
                break
            chosen[term] = self.rarity(term)
        return chosen

    def bm25(self, terms: Mapping[str, float], passages: Sequence[Counter[str]]) -> Floats:
        weights = {t: weight * self.rarity(t) for t, weight in terms.items() if t in self.holders}
        held = [list(map(counts.get, weights, repeat(0))) for counts in passages]
        counts = np.array(held, float).reshape(len(passages), len(weights))
        lengths = np.array([each.total() for each in passages])[:, None] / self.average_length
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths)
        scores = (counts / (counts + damping) * list(weights.values())).sum(axis=1)
        return np.asarray((_SATURATION + 1) * scores, np.float32)

    def coverage(self, terms: Iterable[str], passages: Iterable[Counter[str]]) -> list[float]:
        """The share of the terms that each passage holds, the rare ones counting for more."""
        weights = {term: self.rarity(term) for term in terms}
        whole = sum(weights.values()) or 1
        return [sum(w for term, w in weights.items() if term in held) / whole for held in passages]


def index_state() -> IndexState:
    return _states()[0]


def holders_of(terms: Collection[str]) -> dict[str, int]:
    """How many passages have each, if any has."""
    return dict(_holders(terms))


@prepared
def _states() -> QuerySet[IndexState]:
    return IndexState.objects.all()


@prepared
def _holders(terms: Collection[str]) -> QuerySet[Term, tuple[str, int]]:
    return Term.objects.filter(pk__in=terms).values_list("text", "passages")
