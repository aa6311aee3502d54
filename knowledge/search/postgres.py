"""The server profile's index: a GIN index for words, and pgvector's HNSW for vectors."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet
from pgvector import Vector

from knowledge.models import Document, Edition, IndexState, Passage
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

MAX_DIMENSIONS = 4000  # of a halfvec in an HNSW index


class PostgresIndex:
    def prepare(self, embedder: Embedder) -> None:
        """Each embedder has an index of its own, since an index holds vectors of one width."""
        if embedder.dimensions > MAX_DIMENSIONS:
            raise ImproperlyConfigured(
                f"The embedder's vectors have {embedder.dimensions} numbers, and pgvector can "
                f"index {MAX_DIMENSIONS} at most. Set RAGCHAT_EMBEDDER to a narrower model."
            )
        name = _index_name(embedder.id)
        if name not in vector_indexes():
            with _changing_indexes() as cursor:
                cursor.execute(
                    f"""CREATE INDEX IF NOT EXISTS {name} ON knowledge_passage
                        USING hnsw ((vector::halfvec({embedder.dimensions:d})) halfvec_ip_ops)
                        WHERE embedder = %s""",
                    [embedder.id],
                )

    def drop_unused(self, embedder: Embedder) -> None:
        others = vector_indexes() - {_index_name(embedder.id)}
        in_use = Edition.objects.values_list("embedder", flat=True).distinct()
        if others and (unused := others - set(map(_index_name, in_use))):
            # Searches queue behind a drop that is waiting, so it would rather try again later.
            with suppress(OperationalError), _changing_indexes() as cursor:
                cursor.execute("SET LOCAL lock_timeout = '200ms'")
                cursor.execute(f"DROP INDEX IF EXISTS {', '.join(unused)}")

    def added(self, passages: Sequence[Passage]) -> None:
        """PostgreSQL keeps both indexes up to date itself."""

    def removing(self, passages: Sequence[Passage]) -> None:
        """As for `added`."""

    def scrub(self) -> None:
        """Dead rows are autovacuum's to recycle."""

    def matching(
        self, weights: Mapping[str, float], within: QuerySet[Document] | None, limit: int
    ) -> list[int]:
        # Terms hold only letters and digits; a cast, unlike to_tsquery, takes them as they are.
        lexemes = [f"'{term}'" for term in weights]
        score = " + ".join(["(words @@ %s::tsquery)::int * %s"] * len(weights))
        scored = [value for pair in zip(lexemes, weights.values(), strict=True) for value in pair]
        allowed, parameters = _allowed(within)
        with connection.cursor() as cursor:
            cursor.execute(
                f"""SELECT id FROM knowledge_passage WHERE words @@ %s::tsquery AND {allowed}
                    ORDER BY ({score}) / (length(words) + 100) DESC, id LIMIT %s""",
                [" | ".join(lexemes), *parameters, *scored, limit],
            )
            return [row[0] for row in cursor.fetchall()]

    def nearest(
        self, vector: Floats, embedder: Embedder, within: QuerySet[Document] | None, limit: int
    ) -> list[int]:
        allowed, parameters = _allowed(within)
        width = f"halfvec({embedder.dimensions:d})"
        with transaction.atomic(), connection.cursor() as cursor:
            # Filters and dead rows are dropped after the scan, so it has to be able to go on.
            cursor.execute(
                "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 100"
            )
            cursor.execute(
                f"""SELECT id FROM knowledge_passage WHERE embedder = %s AND {allowed}
                    ORDER BY vector::{width} <#> %s::{width} LIMIT %s""",
                [embedder.id, *parameters, Vector(vector).to_text(), limit],
            )
            return [row[0] for row in cursor.fetchall()]

    def vectors(self, ids: Sequence[int], embedder: Embedder) -> dict[int, Floats]:
        # The binary form, after its four-byte header, is far quicker to read than the text one.
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT id, vector_send(vector) FROM knowledge_passage "
                "WHERE id = ANY(%s) AND embedder = %s",
                [list(ids), embedder.id],
            )
            return {
                passage_id: np.frombuffer(data, ">f4", offset=4).astype(np.float32)
                for passage_id, data in cursor.fetchall()
            }


def vector_indexes() -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT indexrelid::regclass::text FROM pg_index "
            "WHERE indrelid = 'knowledge_passage'::regclass"
        )
        return {name for (name,) in cursor.fetchall() if name.startswith("knowledge_hnsw_")}


def _index_name(embedder_id: str) -> str:
    return "knowledge_hnsw_" + hashlib.sha256(embedder_id.encode()).hexdigest()[:16]


@contextmanager
def _changing_indexes() -> Iterator[CursorWrapper]:
    with transaction.atomic(), connection.cursor() as cursor:
        IndexState.objects.select_for_update().get()
        yield cursor


def _allowed(within: QuerySet[Document] | None) -> tuple[str, Sequence[Any]]:
    editions = "SELECT id FROM knowledge_edition WHERE live"
    if within is None:
        return f"edition_id IN ({editions})", ()
    documents, parameters = within.values("pk").query.sql_with_params()
    return f"edition_id IN ({editions} AND document_id IN ({documents}))", parameters
