"""What ranking asks of a database. Everything else about search is the same in both profiles."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Protocol

from django.db import connection
from django.db.models import QuerySet

from knowledge.models import Document, Passage
from knowledge.search.postgres import PostgresIndex
from knowledge.search.sqlite import SqliteIndex
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats


class PassageIndex(Protocol):
    """`within` is the documents that may be found; None stands for all of them."""

    def prepare(self, embedder: Embedder) -> None: ...

    def drop_unused(self, embedder: Embedder) -> None:
        """Drops what was kept for other embedders, once none of their passages is left."""

    def added(self, passages: Sequence[Passage]) -> None: ...

    def removing(self, passages: Sequence[Passage]) -> None: ...

    def scrub(self) -> None:
        """Drops what the index still holds of removed passages, as far as it can."""

    def propose(
        self,
        vectors: Callable[[], Floats],
        term_sets: Sequence[Mapping[str, float]],
        embedder: Embedder,
        within: QuerySet[Document] | None,
        limit: int,
    ) -> set[int]:
        """Up to `limit` live passages for each vector, and as many for each set of weighted terms.

        A vector is compared only with the passages that this embedder made. `vectors` may have to
        wait for the embedder, so the words are looked up first.
        """

    def vectors(self, ids: Sequence[int], embedder: Embedder) -> dict[int, Floats]:
        """Leaves out the passages of another embedder."""


@cache
def passage_index() -> PassageIndex:
    return PostgresIndex() if connection.vendor == "postgresql" else SqliteIndex()
