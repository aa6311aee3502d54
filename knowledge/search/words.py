"""BM25, worked out here from the counts in the database, so both profiles score alike."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from knowledge.models import IndexState, Term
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
        state = IndexState.objects.get()
        known = Term.objects.filter(pk__in=list(dict.fromkeys(terms))[:_MAX_TERMS])
        average = state.terms / state.passages if state.terms else 1
        return cls(state.passages, average, dict(known.values_list("text", "passages")))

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
        scores = np.zeros(len(passages), np.float32)
        for i, counts in enumerate(passages):
            length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * counts.total() / self.average_length
            scores[i] = (_SATURATION + 1) * sum(
                weights[term] * counts[term] / (counts[term] + _SATURATION * length)
                for term in weights.keys() & counts.keys()
            )
        return scores

    def coverage(self, terms: Iterable[str], passage: Counter[str]) -> float:
        """The share of the terms that a passage holds, the rare ones counting for more."""
        weights = {term: self.rarity(term) for term in terms}
        held = sum(weight for term, weight in weights.items() if term in passage)
        return held / sum(weights.values()) if weights else 0
