"""Embeds in this process, with a BERT model from the hub or from a folder."""

from collections.abc import Callable, Sequence

import numpy as np

from ragchat.inference.embedder import Embedder, prefixes_for
from ragchat.inference.encoder import Encoder, Floats
from ragchat.inference.model_files import description, model_id
from ragchat.inference.queries import Batcher, once_each


class LocalEmbedder(Embedder):
    def __init__(self, name: str) -> None:
        self.id = model_id(name)
        self._encoder = Encoder(name)
        self._batcher = Batcher(self.embed_queries)
        self.max_tokens = self._encoder.max_tokens
        folder = self._encoder.folder
        self.dimensions = description(folder, "config.json")["hidden_size"]
        pooling = description(folder, "1_Pooling/config.json")
        self._pools_first_token = bool(pooling.get("pooling_mode_cls_token"))
        if pooling.get("pooling_mode") in ("cls", ["cls"]):  # since sentence-transformers 5.4
            self._pools_first_token = True
            self.id += "+cls"  # vectors under the plain id were pooled by their mean
        prompts = description(folder, "config_sentence_transformers.json").get("prompts") or {}
        stated = prompts.get("query", ""), prompts.get("document", prompts.get("passage", ""))
        self._query_prefix, self._passage_prefix = prefixes_for(self.id, stated)
        self._calibrate(lambda texts: self._embed(texts, in_bulk=False))

    def count_tokens(self, text: str) -> int:
        return self._encoder.count_tokens(text)

    def start_embedding_queries(self, texts: Sequence[str]) -> Callable[[], Floats]:
        """The model works outside the GIL, so the caller can look up words meanwhile."""
        return once_each(texts, self._batcher.add)

    def _embed(self, texts: Sequence[str], *, in_bulk: bool) -> Floats:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for i, states in self._encoder.encode(texts, in_bulk=in_bulk):
            vectors[i] = states[0] if self._pools_first_token else states.mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors
