"""Sorts short texts by the examples that they resemble, where no chat model reads them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from ragchat.inference.configured import embedder
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

Kind = TypeVar("Kind")


class Examples(Generic[Kind]):
    def __init__(self, examples: Mapping[Kind, Sequence[str]]) -> None:
        self._kinds = [kind for kind, texts in examples.items() for _ in texts]
        self._texts = tuple(text for texts in examples.values() for text in texts)

    def closest(self, texts: Sequence[str]) -> list[tuple[Kind, float]]:
        """For each, its kind and how alike they are. Raises EmbedderUnavailable."""
        if not texts:
            return []
        model = embedder()
        examples = _embedded(model, self._texts)
        likeness = model.relatedness(model.start_embedding_queries(texts)() @ examples.T)
        return [(self._kinds[row.argmax()], float(row.max())) for row in likeness]


@lru_cache(maxsize=8)
def _embedded(model: Embedder, texts: tuple[str, ...]) -> Floats:
    return model.embed_queries(texts)
