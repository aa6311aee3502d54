"""Turns text into unit vectors."""

import re
from collections.abc import Sequence

import numpy as np

from ragchat.inference.encoder import Encoder, Floats
from ragchat.inference.model_files import description, model_id

# Questions and statements with nothing in common, to see what a model makes of "unrelated".
_ASKED = ("When does the ferry leave?", "Who composed this opera?", "How do I prune roses?")
_STATED = (
    "Copper conducts heat well.",
    "The committee approved next year's budget after a long debate.",
    "Restart the router, then wait until the light turns green.",
)


class EmbedderUnavailable(Exception):
    """The embedding server gave no usable vectors. The message is safe to show, store and log."""


class Embedder:
    def __init__(self, name: str) -> None:
        self.id = model_id(name)
        self._encoder = Encoder(name)
        self.max_tokens = self._encoder.max_tokens
        self.count_tokens = self._encoder.count_tokens
        folder = self._encoder.folder
        self.dimensions: int = description(folder, "config.json")["hidden_size"]
        pooling = description(folder, "1_Pooling/config.json")
        self._pools_first_token = bool(pooling.get("pooling_mode_cls_token"))
        prompts = description(folder, "config_sentence_transformers.json").get("prompts") or {}
        # E5 models need their prefixes, and say so only in their model card.
        if not prompts and re.search(r"\be5\b", self.id, re.IGNORECASE):
            prompts = {"query": "query: ", "document": "passage: "}
        self._query_prefix = prompts.get("query", "")
        self._passage_prefix = prompts.get("document", prompts.get("passage", ""))
        self._unrelated = float(
            (self.embed_queries(_ASKED) @ self.embed_passages(_STATED).T).mean()
        )

    def relatedness(self, cosines: Floats) -> Floats:
        """Puts models on one scale, 0 for unrelated: E5's cosines, say, rarely fall below 0.7."""
        return (cosines - self._unrelated) / (1 - self._unrelated)

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        return self._embed([self._query_prefix + text for text in texts])

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        return self._embed([self._passage_prefix + text for text in texts])

    def _embed(self, texts: Sequence[str]) -> Floats:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for i, states in self._encoder.encode(texts):
            vectors[i] = states[0] if self._pools_first_token else states.mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors
