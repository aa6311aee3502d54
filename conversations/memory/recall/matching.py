"""BM25 over turns, where a word also counts for a little in the turns around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conversations.memory.recall.index import Index, Rows
from ragchat.inference.encoder import Floats

_SATURATION = 0.9
_LENGTH_EFFECT = 0.4
_LONGEST = 4.0  # times the average: a detail in a longer turn is marked down no further
_MOST_TERMS = 32
# What a word counts for when it is that many turns later, or in a question being answered.
_NEARBY = {-2: 0.6, -1: 0.5, 1: 0.5, 2: 0.3}
_IN_THE_QUESTION = 0.9


class Candidates:
    """Every signal is worked out from these alone, so no other turn can sway a result."""

    def __init__(self, index: Index, rows: Rows) -> None:
        self.index, self.rows = index, rows
        conversation = index.conversation[rows]
        self._starts = np.flatnonzero(np.diff(conversation, prepend=-1))
        self._place = (conversation << 32) + self["number"]
        self._adjacent: dict[int, NDArray[np.bool_]] = {}
        self.asking: Floats = self["asking"]
        self.is_reply = self.beside(self.asking, -1) > 0

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.index.column(column)[self.rows]

    def beside(self, values: Floats, step: int) -> Floats:
        """For each turn, the value of the one `step` turns later, or 0 if that is not here."""
        if step not in self._adjacent:
            self._adjacent[step] = np.roll(self._place, -step) - self._place == step
        return np.roll(values, -step) * self._adjacent[step]

    def best_of_conversation(self, values: Floats) -> Floats:
        best: Floats = np.maximum.reduceat(values, self._starts)
        return best.repeat(np.diff(self._starts, append=len(self)))


@dataclass(frozen=True)
class Matches:
    own: Floats
    in_context: Floats
    coverage: Floats


def match_words(turns: Candidates, terms: Sequence[int]) -> Matches:
    own, in_context, coverage = np.zeros((3, len(turns)), np.float32)
    place = np.full(len(turns.index.conversation), -1)
    place[turns.rows] = np.arange(len(turns))
    which, rows, counts = turns.index.counts(terms)
    here = place[rows] >= 0
    which, places, counts = which[here], place[rows[here]], counts[here]
    if not len(which):
        return Matches(own, in_context, coverage)

    holders = np.bincount(which, minlength=len(terms))
    rarity = np.log(1 + (len(turns) - holders + 0.5) / (holders + 0.5))
    lengths = turns["terms"]
    length = np.minimum(lengths[places] / lengths.mean(), _LONGEST)
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
    weights = rarity[which] * (_SATURATION + 1) * counts / (counts + damping)
    coverage += np.bincount(places, rarity[which], len(turns)) / rarity.sum()

    held = np.flatnonzero(holders)
    rarest = held[np.argsort(holders[held], kind="stable")[:_MOST_TERMS]]
    for term in rarest:
        scores = np.zeros(len(turns), np.float32)
        scores[places[which == term]] = weights[which == term]
        own += scores
        in_context += _spread(turns, scores)
    # Between the best match found and a full match, so that a poor best is not rated highly.
    scale = float(np.sqrt(own.max() * rarity[rarest].sum()))
    return Matches(own / scale, in_context / scale, coverage)


def _spread(turns: Candidates, scores: Floats) -> Floats:
    """The most, not the sum, so neighbours add only the words that a turn lacks."""
    best = np.maximum(scores, _IN_THE_QUESTION * turns.beside(scores, -1) * turns.is_reply)
    for step, share in _NEARBY.items():
        best = np.maximum(best, share * turns.beside(scores, step))
    return best
