"""A run of entries from one embedder, unpacked. Adding a turn copies only the last block."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from conversations.memory.recall.entries import HEADER, TERM, VECTOR
from ragchat.inference.encoder import Floats

BLOCK_SIZE = 1024


class Entry(NamedTuple):
    id: int
    shared: bool
    embedder: str
    payload: bytes


@dataclass(frozen=True)
class Block:
    embedder: str
    headers: NDArray[np.void]
    shared: NDArray[np.bool_]
    vectors: Floats
    terms: NDArray[np.uint32]  # sorted
    holders: NDArray[np.uint16]  # the entry that each of those is from

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        payloads, start = [entry.payload for entry in entries], HEADER.itemsize
        headers = np.frombuffer(b"".join(each[:start] for each in payloads), HEADER)
        dimensions = int(headers["dimensions"][0])
        ends = (start + headers["vectors"].astype(int) * dimensions * VECTOR.itemsize).tolist()
        pairs = list(zip(payloads, ends, strict=True))
        vectors = np.frombuffer(b"".join(each[start:end] for each, end in pairs), VECTOR)
        terms = np.frombuffer(b"".join(each[end:] for each, end in pairs), TERM)
        order = np.argsort(terms)
        return cls(
            entries[0].embedder,
            headers,
            np.array([entry.shared for entry in entries]),
            vectors.astype(np.float32).reshape(-1, dimensions),
            terms[order],
            np.arange(len(entries), dtype=np.uint16).repeat(headers["terms"])[order],
        )

    @property
    def size_in_bytes(self) -> int:
        arrays = self.headers, self.shared, self.vectors, self.terms, self.holders
        return sum(array.nbytes for array in arrays)

    def has_room_for(self, other: "Block") -> bool:
        size = len(self.headers) + len(other.headers)
        return self.embedder == other.embedder and size <= BLOCK_SIZE

    def joined(self, other: "Block") -> "Block":
        places = self.terms.searchsorted(other.terms)
        return Block(
            self.embedder,
            np.concatenate([self.headers, other.headers]),
            np.concatenate([self.shared, other.shared]),
            np.concatenate([self.vectors, other.vectors]),
            np.insert(self.terms, places, other.terms),
            np.insert(self.holders, places, other.holders + len(self.headers)),
        )

    def holding(self, terms: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.uint16]]:
        """For every occurrence of one of the terms: which it is, and the entry that has it."""
        starts = self.terms.searchsorted(terms)
        counts = self.terms.searchsorted(terms, "right") - starts
        places = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
        return np.arange(len(terms)).repeat(counts), self.holders[places]

    def cosines(self, vector: Floats, embedder: str) -> Floats:
        """A long turn is as close as its closest piece."""
        if embedder != self.embedder:
            return np.full(len(self.headers), np.nan, np.float32)
        pieces = self.headers["vectors"].astype(np.intp)
        # Unlike a matrix product, this starts no threads, and equal rows get equal results.
        cosines = np.vecdot(self.vectors, vector)
        best: Floats = np.maximum.reduceat(cosines, pieces.cumsum() - pieces)
        return best
