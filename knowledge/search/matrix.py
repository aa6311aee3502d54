"""The live passages and their vectors in memory, checked against the database on every use."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import NDArray

from knowledge.models import Document, Edition, Passage
from knowledge.search.words import index_state
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats


@dataclass(frozen=True)
class Matrix:
    """Rows are only ever appended to `room`, so a search can keep using an older Matrix."""

    version: int
    room: Floats
    ids: NDArray[np.int64]
    spans: dict[str, tuple[str, slice]]  # by document: its live edition, and that one's rows
    live: NDArray[np.bool_]
    embedded: NDArray[np.bool_]  # false where the passage is another embedder's, and has no vector

    @property
    def vectors(self) -> Floats:
        return self.room[: len(self.ids)]

    def usable(self, within: QuerySet[Document] | None) -> NDArray[np.bool_]:
        if within is None:
            return self.live
        usable = np.zeros_like(self.live)
        for document_id in _stored_ids(within):
            if span := self.spans.get(document_id):
                usable[span[1]] = True
        return usable


class MatrixCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._matrices: dict[str, Matrix] = {}

    def current(self, embedder: Embedder) -> Matrix:
        version = index_state().version
        with self._lock:
            name = embedder.id  # read first, as an endpoint may be learning it just now
            matrix = self._matrices.get(name) or _empty(embedder.dimensions)
            if matrix.version < version:
                matrix = _with_new(_without_retired(matrix), name, version)
                self._matrices = {name: matrix}
            return matrix


def _empty(dimensions: int) -> Matrix:
    room, flags = np.empty((0, dimensions), np.float32), np.empty(0, np.bool_)
    return Matrix(-1, room, np.empty(0, np.int64), {}, flags, flags)


def _stored_ids(rows: QuerySet[Any]) -> Sequence[str]:
    """As SQLite holds them. Making thousands of UUIDs would take longer than the search."""
    query, parameters = rows.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH ids (id) AS ({query}) SELECT group_concat(id, ' ') FROM ids", parameters
        )
        return str(cursor.fetchone()[0] or "").split()


def _without_retired(matrix: Matrix) -> Matrix:
    known = Edition.objects.filter(live=True, version__lte=matrix.version)
    if known.count() == len(matrix.spans):
        return matrix
    still_live = set(_stored_ids(known))
    spans, live = {}, matrix.live.copy()
    for document_id, (edition_id, rows) in matrix.spans.items():
        if edition_id in still_live:
            spans[document_id] = (edition_id, rows)
        else:
            live[rows] = False
    if live.sum() <= len(live) / 2:
        return _empty(matrix.room.shape[1])
    return replace(matrix, spans=spans, live=live)


def _with_new(matrix: Matrix, embedder_id: str, version: int) -> Matrix:
    editions = Edition.objects.filter(live=True, version__gt=matrix.version, version__lte=version)
    room, start = matrix.room, len(matrix.ids)
    needed = start + Passage.objects.filter(edition__in=editions).count()
    if needed > len(room):
        room = np.zeros((needed * 5 // 4, room.shape[1]), np.float32)
        room[:start] = matrix.vectors
    ids: list[int] = []
    embedded: list[bool] = []
    spans = dict(matrix.spans)
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT edition.id, document_id, passage.id,
                      CASE WHEN edition.embedder = %s THEN vector END
               FROM knowledge_edition edition
               CROSS JOIN knowledge_passage passage ON edition_id = edition.id
               WHERE live AND version > %s AND version <= %s ORDER BY version, edition.rowid""",
            [embedder_id, matrix.version, version],
        )
        for (edition_id, document_id), rows in groupby(cursor, lambda row: row[:2]):
            first = start + len(ids)
            for *_, passage_id, vector in rows:
                if vector:
                    room[start + len(ids)] = np.frombuffer(vector, "<f4")
                ids.append(passage_id)
                embedded.append(bool(vector))
            spans[document_id] = (edition_id, slice(first, start + len(ids)))
    return Matrix(
        version,
        room,
        np.append(matrix.ids, np.array(ids, np.int64)),
        spans,
        np.append(matrix.live, np.ones(len(ids), bool)),
        np.append(matrix.embedded, np.array(embedded, bool)),
    )
