"""Asks the index for the passages worth scoring."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from knowledge.models import Document, Passage
from knowledge.search.hits import COLUMNS, Hit
from knowledge.search.index import passage_index
from ragchat.base.prepared import prepared
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

_LEAST_FROM_EACH = 30


@dataclass(frozen=True)
class Candidate:
    hit: Hit
    terms: Counter[str]
    vector: Floats | None  # None while it waits to be embedded again by the current model
    head_start: float = 0  # added to its score


def find_candidates(
    vectors: Callable[[], Floats],
    term_sets: Sequence[dict[str, float]],
    embedder: Embedder,
    within: QuerySet[Document] | None,
    k: int,
) -> list[Candidate]:
    """With no vectors, as when the embedder is down, words alone find them."""
    index, limit = passage_index(), max(k, _LEAST_FROM_EACH)
    ids = index.propose(vectors, list(filter(None, term_sets)), embedder, within, limit)
    stored = index.vectors(list(ids), embedder) if len(vectors()) else {}
    hits = (Hit(*row) for row in _live(ids))
    return [Candidate(hit, Counter(hit.terms.split()), stored.get(hit.passage_id)) for hit in hits]


@prepared
def _live(ids: Collection[int]) -> QuerySet[Passage, Any]:
    return (
        Passage.objects.filter(pk__in=ids, edition__live=True).order_by("pk").values_list(*COLUMNS)
    )
