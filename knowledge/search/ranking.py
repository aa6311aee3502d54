"""Hybrid search: the index proposes passages by words and by meaning, and they are scored here."""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from knowledge.models import Document, Passage
from knowledge.search.index import passage_index
from knowledge.search.query import Query
from knowledge.search.terms import terms_of
from knowledge.search.words import WordStatistics
from ragchat.accounts.models import User
from ragchat.inference.configured import embedder


@dataclass(frozen=True)
class Hit:
    passage_id: int
    document_id: UUID
    filename: str
    page: int | None
    heading: str
    text: str
    score: float
    similarity: float
    coverage: float


def search(user: User, query: Query, k: int) -> list[Hit]:
    model, index = embedder(), passage_index()
    texts = [query.question, *([query.context] if query.context else [])]
    vectors, terms = model.embed_queries(texts), [terms_of(text) for text in texts]
    statistics = WordStatistics.of(term for each in terms for term in each)
    ids: set[int] = set()
    for vector, each in zip(vectors, terms, strict=True):
        ids.update(index.nearest(vector, model, None, 50))
        if rarest := statistics.rarest(each):
            ids.update(index.matching(rarest, None, 50))
    rows = list(
        Passage.objects.filter(pk__in=ids, edition__document__in=Document.objects.visible_to(user))
        .order_by("pk")
        .values_list(
            "pk",
            "edition__document",
            "edition__document__filename",
            "page",
            "heading",
            "text",
            "terms",
        )
    )
    if not rows:
        return []
    stored = index.vectors([row[0] for row in rows], model)
    counts = [Counter(row[6].split()) for row in rows]
    similarity = (
        np.array([stored.get(row[0], np.zeros(model.dimensions)) for row in rows]) @ vectors.T
    )
    scores = np.zeros(len(rows))
    for i, weight in enumerate([1, 0.5][: len(texts)]):
        words = statistics.bm25(terms[i], counts)
        scores += weight * (similarity[:, i] + 0.2 * words / max(words.max(), 1))
    return [
        Hit(
            *rows[i][:6],
            float(scores[i]),
            float(similarity[i, 0]),
            statistics.coverage(terms[0], counts[i]),
        )
        for i in np.argsort(-scores)[:k]
    ]
