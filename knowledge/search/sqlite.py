"""The embedded profile's index: FTS5 for words, and an exact matrix in memory for vectors."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import NDArray

from knowledge.models import Document, Passage
from knowledge.search.matrix import Matrix, MatrixCache
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

_RANKED_BY_FTS = 1000  # its BM25 costs far more than listing the matches does


class SqliteIndex:
    def __init__(self) -> None:
        self._matrices = MatrixCache()
        self._threads = ThreadPoolExecutor(4, "nearest")

    def prepare(self, embedder: Embedder) -> None:
        self._matrices.current(embedder)

    def drop_unused(self, embedder: Embedder) -> None:
        """Only the current embedder ever has a matrix."""

    def added(self, passages: Sequence[Passage]) -> None:
        with connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO knowledge_words (rowid, terms) VALUES (%s, %s)",
                [(passage.pk, passage.terms) for passage in passages],
            )

    def removing(self, passages: Sequence[Passage]) -> None:
        with connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO knowledge_words (knowledge_words, rowid, terms) "
                "VALUES ('delete', %s, %s)",
                [(passage.pk, passage.terms) for passage in passages],
            )

    def scrub(self) -> None:
        # FTS5 keeps a deleted word until its segments are merged. Merging goes in short steps,
        # each its own transaction, and a step that finds nothing to do changes one row at most.
        pages = -500
        with connection.cursor() as cursor:
            while True:
                before = connection.connection.total_changes
                cursor.execute(
                    "INSERT INTO knowledge_words (knowledge_words, rank) VALUES ('merge', %s)",
                    [pages],
                )
                if connection.connection.total_changes - before < 2:
                    break
                pages = 500
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def propose(
        self,
        vectors: Callable[[], Floats],
        term_sets: Sequence[Mapping[str, float]],
        embedder: Embedder,
        within: QuerySet[Document] | None,
        limit: int,
    ) -> set[int]:
        matrix = self._matrices.current(embedder)
        usable = matrix.usable(within)
        # NumPy works outside the GIL, so the words are looked up meanwhile.
        nearest = self._threads.submit(lambda: _nearest(matrix, vectors(), usable, limit))
        allowed = matrix.ids[usable]
        found = {each for weights in term_sets for each in _matching(weights, allowed, limit)}
        return found.union(nearest.result())

    def vectors(self, ids: Sequence[int], embedder: Embedder) -> dict[int, Floats]:
        matrix = self._matrices.current(embedder)
        rows = np.flatnonzero(np.isin(matrix.ids, ids) & matrix.embedded)
        return dict(zip(matrix.ids[rows].tolist(), matrix.vectors[rows], strict=True))


def _nearest(matrix: Matrix, vectors: Floats, usable: NDArray[np.bool_], limit: int) -> list[int]:
    if not len(vectors):
        return []
    rows = np.flatnonzero(usable & matrix.embedded)
    # One pass over memory for all the vectors. A matrix product's threads stall on a busy machine.
    if len(rows) < len(usable) / 4:  # few enough to be worth copying out
        similarity = np.vecdot(matrix.vectors[rows, None], vectors)
    else:
        similarity = np.vecdot(matrix.vectors[:, None], vectors)[rows]
    ids = matrix.ids[rows]
    return [found for column in similarity.T for found in _highest(ids, column, limit)]


def _matching(weights: Mapping[str, float], allowed: NDArray[np.int64], limit: int) -> list[int]:
    # Terms hold only letters and digits, so quotes are enough to keep them plain.
    phrases = [f'"{term}"' for term in weights]
    matches = "FROM knowledge_words WHERE knowledge_words MATCH %s"
    with connection.cursor() as cursor:
        columns = [f"(SELECT json_group_array(rowid) {matches})"] * len(phrases)
        cursor.execute(f"SELECT {', '.join(columns)}", phrases)
        holders = [np.array(json.loads(listed), np.int64) for listed in cursor.fetchone()]
        ids, places = np.unique(np.concatenate(holders), return_inverse=True)
        held = np.bincount(places, np.repeat(list(weights.values()), list(map(len, holders))))
        may_find = np.isin(ids, allowed)
        likeliest = _highest(ids[may_find], held[may_find], _RANKED_BY_FTS)
        if len(likeliest) <= limit:
            return likeliest
        # The plus keeps SQLite from running the match again for each id.
        cursor.execute(
            f"""SELECT rowid {matches} AND +rowid IN (SELECT value FROM json_each(%s))
                ORDER BY bm25(knowledge_words), rowid LIMIT %s""",
            [" OR ".join(phrases), json.dumps(likeliest), limit],
        )
        return [row[0] for row in cursor.fetchall()]


def _highest(ids: NDArray[np.int64], scores: NDArray[np.number], count: int) -> list[int]:
    if len(ids) > count:
        ids = ids[np.argpartition(-scores, count)[:count]]
    return list(ids.tolist())
