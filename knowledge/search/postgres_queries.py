"""The SQL with which PostgreSQL proposes passages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from pgvector import Vector

from knowledge.models import Document, Term
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

# Filters and dead rows are dropped after an HNSW scan, so it has to be able to go on. Compiling a
# query, or starting helper processes for it, would take longer than running it.
SETTINGS = """SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 200;
              SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0"""
_FEW_DOCUMENTS = 1000
_FEW_PASSAGES = 8000
_SINGLE_MATCHES = 400


@dataclass(frozen=True)
class Allowed:
    """A condition on passages."""

    sql: str
    parameters: Sequence[Any] = ()
    is_filtered: bool = True
    is_few: bool = False  # so few that reading them all is quicker than finding them by HNSW


def allowed_by(within: QuerySet[Document] | None) -> Allowed:
    editions = "SELECT id FROM knowledge_edition WHERE live"
    if within is None:
        return Allowed(f"edition_id IN ({editions})", is_filtered=False)
    documents, parameters = within.values("pk").query.sql_with_params()
    editions += f" AND document_id IN ({documents})"
    (listed,) = _column(
        f"""SELECT CASE WHEN count(*) <= %s THEN coalesce(array_agg(id)::text, '{{}}') END
            FROM ({editions} LIMIT %s) first""",
        [_FEW_DOCUMENTS, *parameters, _FEW_DOCUMENTS + 1],
    )
    if listed is None:
        return Allowed(f"edition_id IN ({editions})", parameters)
    # Given a list, the planner can intersect it with the word index before reading any row.
    sql = "edition_id = ANY(%s::uuid[])"
    (passages,) = _column(
        f"SELECT count(*) FROM (SELECT FROM knowledge_passage WHERE {sql} LIMIT %s) first",
        [listed, _FEW_PASSAGES],
    )
    return Allowed(sql, [listed], is_few=passages < _FEW_PASSAGES)


def roughly_nearest(vector: Floats, embedder: Embedder, allowed: Allowed, limit: int) -> list[int]:
    width = f"halfvec({embedder.dimensions:d})"
    return _column(
        f"""SELECT id FROM knowledge_passage WHERE embedder = %s AND {allowed.sql}
            ORDER BY vector::{width} <#> %s::{width} LIMIT %s""",
        [embedder.id, *allowed.parameters, Vector(vector).to_text(), limit],
    )


def exactly_nearest(vectors: Floats, embedder: Embedder, allowed: Allowed, limit: int) -> list[int]:
    """Reads the passages once for all of the vectors."""
    names = [f"distance{n}" for n in range(len(vectors))]
    distances = ", ".join(f"vector <#> %s::vector AS {name}" for name in names)
    best = (f"(SELECT id FROM measured ORDER BY {name} LIMIT {limit:d})" for name in names)
    return _column(
        f"""WITH measured AS MATERIALIZED (
                SELECT id, {distances} FROM knowledge_passage WHERE embedder = %s AND {allowed.sql}
            ) {" UNION ".join(best)}""",
        [*(Vector(vector).to_text() for vector in vectors), embedder.id, *allowed.parameters],
    )


def matching(weights: Mapping[str, float], allowed: Allowed, limit: int) -> list[int]:
    score = " + ".join(["(words @@ %s::tsquery)::int * %s"] * len(weights))
    scored = [value for term, weight in weights.items() for value in (_any_of([term]), weight)]

    def best(wanted: str) -> list[int]:
        return _column(
            f"""SELECT id FROM knowledge_passage WHERE words @@ %s::tsquery AND {allowed.sql}
                ORDER BY ({score}) / (length(words) + 100) DESC, id LIMIT %s""",
            [wanted, *allowed.parameters, *scored, limit],
        )

    likeliest = "" if allowed.is_few else _likeliest(list(weights))
    if likeliest and len(found := best(likeliest)) == limit:
        return found
    return best(_any_of(list(weights)))


def _likeliest(terms: Sequence[str]) -> str:
    """One of the rarest terms, or two of the rest, since every match costs a page of the table.

    Empty where that would rule out nothing, or everything.
    """
    known = Term.objects.filter(pk__in=terms).order_by("passages", "text")
    rare: list[str] = []
    rest: list[str] = []
    matches = 0
    for term, holders in known.values_list("text", "passages"):
        matches += holders
        (rare if matches <= _SINGLE_MATCHES else rest).append(term)
    return " | ".join(filter(None, [_any_of(rare), *_two_of(rest)])) if rest else ""


def _any_of(terms: Sequence[str]) -> str:
    # Terms hold only letters and digits; a cast, unlike to_tsquery, takes them as they are.
    return " | ".join(f"'{term}'" for term in terms)


def _two_of(terms: Sequence[str]) -> list[str]:
    if len(terms) < 2:
        return []
    left, right = terms[::2], terms[1::2]
    return [f"({_any_of(left)}) & ({_any_of(right)})", *_two_of(left), *_two_of(right)]


def _column(query: str, parameters: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return [row[0] for row in cursor.fetchall()]
