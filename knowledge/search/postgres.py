"""The server profile's index: a GIN index for words, and pgvector's HNSW for vectors."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import numpy as np
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet

from knowledge.models import Document, Edition, IndexState, Passage
from knowledge.search import postgres_queries as queries
from ragchat.base.locks import unhurried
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
            with unhurried(), _changing_indexes() as cursor:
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

    def propose(
        self,
        vectors: Callable[[], Floats],
        term_sets: Sequence[Mapping[str, float]],
        embedder: Embedder,
        within: QuerySet[Document] | None,
        limit: int,
    ) -> set[int]:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(queries.SETTINGS)
            allowed = queries.allowed_by(within)
            found = {
                each for terms in term_sets for each in queries.matching(terms, allowed, limit)
            }
            return found.union(_nearest(vectors(), embedder, allowed, limit))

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


def _nearest(
    vectors: Floats, embedder: Embedder, allowed: queries.Allowed, limit: int
) -> list[int]:
    if not len(vectors):
        return []
    if not allowed.is_few:
        found = [queries.roughly_nearest(vector, embedder, allowed, limit) for vector in vectors]
        # An HNSW scan gives up before long, and what a filter allows may all lie farther off.
        if not allowed.is_filtered or all(len(each) == limit for each in found):
            return [passage_id for each in found for passage_id in each]
    return queries.exactly_nearest(vectors, embedder, allowed, limit)
