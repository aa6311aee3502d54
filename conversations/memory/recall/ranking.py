"""Ranks a person's past turns for a question."""

from datetime import datetime
from uuid import UUID

import numpy as np

from conversations.memory.models import MemoryState
from conversations.memory.recall.cache import index_of
from conversations.memory.recall.types import RankedTurn, Reach
from conversations.memory.recall.words import hashed
from knowledge.search.terms import asked_terms
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable
from ragchat.inference.encoder import Floats


def rank_turns(
    state: MemoryState,
    question: str,
    reach: Reach,
    k: int,
    now: datetime | None = None,
    vector: Floats | None = None,
) -> list[RankedTurn]:
    index = index_of(state)
    rows = index.within(reach)
    if not len(rows):
        return []
    terms, size, model = (
        list(set(hashed(asked_terms(question)))),
        len(index.conversation),
        embedder(),
    )
    which, holders, _ = index.counts(terms)
    rarity = np.log(1 + (size + 1) / (np.bincount(which, minlength=len(terms)) + 0.5))
    coverage = np.bincount(holders, rarity[which], size)[rows] / (rarity.sum() or 1)
    try:
        vector = model.embed_queries([question])[0] if vector is None else vector
        meaning = np.nan_to_num(model.relatedness(index.cosines(vector, model.id)[rows]))
    except EmbedderUnavailable:
        meaning = np.zeros(len(rows), np.float32)
    scores, ids = meaning + coverage, index.column("turn")[rows]
    return [
        RankedTurn(
            UUID(bytes=bytes(ids[i])),
            float(scores[i]),
            float(meaning[i]),
            float(coverage[i]),
            ("words", "meaning"),
        )
        for i in np.argsort(-scores)[:k]
    ]
