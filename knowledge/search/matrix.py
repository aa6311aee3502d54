"""The live passages' vectors in memory, checked against the database's version on every use."""

import threading
from dataclasses import dataclass, replace
from uuid import UUID

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from knowledge.models import Document, Edition, IndexState, Passage
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats


@dataclass(frozen=True)
class Matrix:
    """Rows are only ever appended to `room`, so a search can keep using an older Matrix."""

    version: int
    room: Floats
    ids: NDArray[np.int64]
    spans: dict[UUID, tuple[UUID, slice]]  # by document: its live edition, and that one's rows
    live: NDArray[np.bool_]

    @property
    def vectors(self) -> Floats:
        return self.room[: len(self.ids)]

    def usable(self, within: QuerySet[Document] | None) -> NDArray[np.bool_]:
        if within is None:
            return self.live
        usable = np.zeros_like(self.live)
        for document_id in within.values_list("pk", flat=True):
            if document_id in self.spans:
                usable[self.spans[document_id][1]] = True
        return usable


class MatrixCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._matrices: dict[str, Matrix] = {}

    def current(self, embedder: Embedder) -> Matrix:
        version = IndexState.objects.values_list("version", flat=True).get()
        with self._lock:
            matrix = self._matrices.get(embedder.id) or _empty(embedder)
            if matrix.version < version:
                matrix = _without_retired(matrix, embedder)
                matrix = _with_new(matrix, embedder, version)
                self._matrices = {embedder.id: matrix}
            return matrix


def _empty(embedder: Embedder) -> Matrix:
    room = np.empty((0, embedder.dimensions), np.float32)
    return Matrix(-1, room, np.empty(0, np.int64), {}, np.empty(0, np.bool_))


def _without_retired(matrix: Matrix, embedder: Embedder) -> Matrix:
    known = Edition.objects.filter(live=True, embedder=embedder.id, version__lte=matrix.version)
    if known.count() == len(matrix.spans):
        return matrix
    still_live = set(known.values_list("pk", flat=True))
    spans, live = {}, matrix.live.copy()
    for document_id, (edition_id, rows) in matrix.spans.items():
        if edition_id in still_live:
            spans[document_id] = (edition_id, rows)
        else:
            live[rows] = False
    if live.sum() < len(live) / 2:
        return _empty(embedder)
    return replace(matrix, spans=spans, live=live)


def _with_new(matrix: Matrix, embedder: Embedder, version: int) -> Matrix:
    editions = Edition.objects.filter(
        live=True, embedder=embedder.id, version__gt=matrix.version, version__lte=version
    )
    passages = Passage.objects.filter(edition__in=editions)
    room, start = matrix.room, len(matrix.ids)
    needed = start + passages.count()
    if needed > len(room):
        room = np.empty((needed * 5 // 4, embedder.dimensions), np.float32)
        room[:start] = matrix.vectors
    ids: list[int] = []
    spans = dict(matrix.spans)
    for edition_id, document_id in editions.values_list("pk", "document_id"):
        first = start + len(ids)
        rows = Passage.objects.filter(edition=edition_id).values_list("pk", "vector")
        for passage_id, vector in rows.iterator():
            room[start + len(ids)] = vector
            ids.append(passage_id)
        spans[document_id] = (edition_id, slice(first, start + len(ids)))
    all_ids = np.concatenate([matrix.ids, np.array(ids, np.int64)])
    return Matrix(version, room, all_ids, spans, np.append(matrix.live, np.ones(len(ids), bool)))
