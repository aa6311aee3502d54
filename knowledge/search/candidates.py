"""Asks the index for the passages worth scoring."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from knowledge.models import Document, Passage
from knowledge.search.hits import COLUMNS, Hit
from knowledge.search.index import passage_index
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
    live = Passage.objects.filter(pk__in=list(ids), edition__live=True).order_by("pk")
    return [
        Candidate(Hit(*row), Counter(terms.split()), stored.get(row[0]))
        for terms, *row in live.values_list("terms", *COLUMNS)
    ]
