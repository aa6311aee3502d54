"""Embeds on an OpenAI-compatible server. Trying again is left to the job that asked."""

import logging
import time
from collections.abc import Iterator, Sequence

import numpy as np

from ragchat.base.threads import release_connection
from ragchat.inference.embedder import Embedder, EmbedderUnavailable, prefixes_for
from ragchat.inference.embedding_endpoint import EmbeddingEndpoint, MaybeTooMany
from ragchat.inference.encoder import Floats
from ragchat.inference.tokens import cut_to_tokens, estimate_tokens

logger = logging.getLogger(__name__)

QUESTION_SECONDS = 3.0
DOCUMENT_SECONDS = 120.0
REST_SECONDS = 10.0  # after a failure, questions do not wait for the server again so soon

# Small enough for the defaults of llama.cpp and of Hugging Face's server.
BATCH_TEXTS = 32
BATCH_TOKENS = 8000


class RemoteEmbedder(Embedder):
    max_tokens = 512

    def __init__(self, name: str, base_url: str, api_key: str) -> None:
        self.id, self.dimensions = "", 0
        self._name = name
        self._endpoint = EmbeddingEndpoint(base_url, api_key, name)
        self._query_prefix, self._passage_prefix = prefixes_for(name)
        self._most_texts = BATCH_TEXTS
        self._failure, self._resting_until = "", 0.0

    def connect(self) -> None:
        self._connect(DOCUMENT_SECONDS)

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        if time.monotonic() < self._resting_until:
            raise EmbedderUnavailable(self._failure, may_pass=True)
        try:
            return super().embed_queries(texts)
        except EmbedderUnavailable as failure:
            logger.warning("%s Questions are searched by their words alone.", failure)
            self._failure, self._resting_until = str(failure), time.monotonic() + REST_SECONDS
            raise

    def _embed(self, texts: Sequence[str], *, in_bulk: bool) -> Floats:
        seconds = DOCUMENT_SECONDS if in_bulk else QUESTION_SECONDS
        self._connect(seconds)
        # Servers refuse an empty text.
        fitted = [cut_to_tokens(text, self.max_tokens - 2).strip() or "." for text in texts]
        parts = [self._request(batch, seconds) for batch in _batches(fitted, self._most_texts)]
        return np.concatenate([np.empty((0, self.dimensions), np.float32), *parts])

    def _connect(self, seconds: float) -> None:
        if not self.id:
            self._calibrate(lambda texts: self._request(texts, seconds))
            # Not the address, which may differ from one process to the next.
            self.id = f"endpoint:{self._name[-180:]}@{self.dimensions}"

    def _request(self, texts: Sequence[str], seconds: float) -> Floats:
        release_connection()
        try:
            vectors = self._endpoint.embed(texts, seconds)
        except MaybeTooMany:
            if len(texts) == 1:
                raise
            half = (len(texts) + 1) // 2
            parts = [self._request(part, seconds) for part in (texts[:half], texts[half:])]
            self._most_texts = min(self._most_texts, half)
            return np.concatenate(parts)
        if self.id and vectors.shape[1] != self.dimensions:
            raise EmbedderUnavailable(
                f"The embedding server's vectors changed from {self.dimensions} numbers to "
                f"{vectors.shape[1]}. If its model was changed, restart ragchat."
            )
        return vectors


def _batches(texts: Sequence[str], most: int) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for text in texts:
        tokens = estimate_tokens(text)
        if len(batch) == most or total + tokens > BATCH_TOKENS:
            yield batch
            batch, total = [], 0
        batch.append(text)
        total += tokens
    if batch:
        yield batch
