"""One person's entries as arrays. An index never changes, so threads share it without a lock."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from conversations.memory.recall.blocks import BLOCK_SIZE, Block, Entry
from ragchat.inference.encoder import Floats

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Reach:
    """Which entries a question may recall."""

    shared: bool  # those of other conversations that are marked as shared
    only: frozenset[UUID] | None = None  # narrows that to these conversations
    without: frozenset[UUID] = frozenset()  # and never these
    without_answers: frozenset[UUID] = frozenset()  # and of these, only what the person said
    conversation: UUID | None = None  # the one being asked in: any of its entries,
    before: int = 0  # if numbered below this, since the later ones are in the window

    def has(self, conversation_id: UUID, is_answer: bool) -> bool:
        is_among = self.only is None or conversation_id in self.only
        is_among &= not (is_answer and conversation_id in self.without_answers)
        return self.shared and is_among and conversation_id not in self.without


@dataclass(frozen=True)
class Index:
    blocks: tuple[Block, ...] = ()
    last_id: int = 0
    # Conversations are numbered in the order in which they were first seen.
    conversations: Mapping[bytes, int] = field(default_factory=dict)
    conversation: Rows = field(default_factory=lambda: np.empty(0, np.intp))

    def extended(self, entries: Iterable[Entry]) -> "Index":
        blocks, last_id, known = list(self.blocks), self.last_id, dict(self.conversations)
        numbers: list[int] = []
        for _, alike in groupby(entries, lambda entry: entry.embedder):
            while batch := list(islice(alike, BLOCK_SIZE)):
                block, last_id = Block.of(batch), batch[-1].id
                ids = block.headers["conversation"].tolist()
                numbers += [known.setdefault(each, len(known)) for each in ids]
                if blocks and blocks[-1].has_room_for(block):
                    block = blocks.pop().joined(block)
                blocks.append(block)
        conversation = np.concatenate([self.conversation, np.array(numbers, np.intp)])
        return Index(tuple(blocks), last_id, known, conversation)

    @property
    def size_in_bytes(self) -> int:
        return sum(block.size_in_bytes for block in self.blocks) + self.conversation.nbytes

    def column(self, name: str) -> NDArray[Any]:
        return np.concatenate([block.headers[name] for block in self.blocks])

    def within(self, reach: Reach) -> Rows:
        """The rows that may be recalled, by conversation and then in the order of its turns."""
        if not self.blocks:
            return np.empty(0, np.intp)
        number = self.column("number")
        allowed = np.concatenate([block.shared for block in self.blocks]) & reach.shared
        if reach.only is not None:
            allowed &= self._in(reach.only)
        if reach.without:
            allowed &= ~self._in(reach.without)
        if reach.without_answers:
            allowed &= self.column("by_user") | ~self._in(reach.without_answers)
        if reach.conversation:
            allowed = np.where(self._in([reach.conversation]), number < reach.before, allowed)
        rows = np.flatnonzero(allowed)
        return rows[np.argsort((self.conversation[rows] << 32) + number[rows], kind="stable")]

    def counts(self, terms: Sequence[int]) -> tuple[Rows, Rows, Rows]:
        """Each term's place in `terms`, a row that holds it, and how many times."""
        asked, size, start, found = np.array(terms, np.uint32), len(self.conversation), 0, []
        for block in self.blocks:
            which, holders = block.holding(asked)
            found.append(which * size + start + holders)
            start += len(block.headers)
        pairs, counts = np.unique(np.concatenate(found), return_counts=True)
        return pairs // size, pairs % size, counts

    def cosines(self, vector: Floats, embedder: str) -> Floats:
        """Not a number where the entry is another embedder's."""
        return np.concatenate([block.cosines(vector, embedder) for block in self.blocks])

    def _in(self, conversations: Iterable[UUID]) -> NDArray[np.bool_]:
        numbers = [self.conversations.get(each.bytes, -1) for each in conversations]
        return np.isin(self.conversation, numbers)
