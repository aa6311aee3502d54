"""The embedded profile's index: FTS5 for words, and an exact matrix in memory for vectors."""

from collections.abc import Mapping, Sequence

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from knowledge.models import Document, Passage
from knowledge.search.matrix import MatrixCache
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats


class SqliteIndex:
    def __init__(self) -> None:
        self._matrices = MatrixCache()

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

    def matching(
        self, weights: Mapping[str, float], within: QuerySet[Document] | None, limit: int
    ) -> list[int]:
        allowed, parameters = "", ()
        if within is not None:
            query, parameters = within.values("pk").query.sql_with_params()
            allowed = f"AND edition.document_id IN ({query})"
        with connection.cursor() as cursor:
            cursor.execute(
                f"""SELECT passage.id FROM knowledge_words
                    CROSS JOIN knowledge_passage passage ON passage.id = knowledge_words.rowid
                    CROSS JOIN knowledge_edition edition ON edition.id = passage.edition_id
                    WHERE knowledge_words MATCH %s AND edition.live {allowed}
                    ORDER BY knowledge_words.rank LIMIT %s""",
                # Terms hold only letters and digits, so quotes are enough to keep them plain.
                [" OR ".join(f'"{term}"' for term in weights), *parameters, limit],
            )
            return [row[0] for row in cursor.fetchall()]

    def nearest(
        self, vector: Floats, embedder: Embedder, within: QuerySet[Document] | None, limit: int
    ) -> list[int]:
        matrix = self._matrices.current(embedder)
        rows = np.flatnonzero(matrix.usable(within))
        similarity = (matrix.vectors @ vector)[rows]
        if len(rows) > limit:
            rows = rows[np.argpartition(-similarity, limit)[:limit]]
        return [int(passage_id) for passage_id in matrix.ids[rows]]

    def vectors(self, ids: Sequence[int], embedder: Embedder) -> dict[int, Floats]:
        rows = Passage.objects.filter(pk__in=ids, embedder=embedder.id)
        return dict(rows.values_list("pk", "vector"))
