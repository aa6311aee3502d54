"""The turns that a question can reach, in the order in which each conversation went."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from conversations.memory.recall.index import Index, Rows
from ragchat.inference.encoder import Floats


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
