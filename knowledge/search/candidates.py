"""Asks the index for the passages worth scoring."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from knowledge.models import Document, Passage
from knowledge.search.index import passage_index
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

_LEAST_FROM_EACH = 30


@dataclass(frozen=True)
class Candidate:
    passage_id: int
    document_id: UUID
    filename: str
    title: str
    page: int | None
    heading: str
    text: str
    terms: Counter[str]
    vector: Floats | None  # None while it waits to be embedded again by the current model
    attached: bool = False  # from outside the index; `document_id` is then its file's
    head_start: float = 0  # added to its score
    revision: int = 0  # its document's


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
    rows = live.values_list(
        "pk",
        "edition__document",
        "edition__document__filename",
        "edition__title",
        "page",
        "heading",
        "text",
        "terms",
        "edition__document__revision",
    )
    return [
        Candidate(*row[:7], Counter(row[7].split()), stored.get(row[0]), revision=row[8])
        for row in rows
    ]
