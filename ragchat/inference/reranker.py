"""Judges how well a text answers a question, with a cross-encoder."""

import re
from collections.abc import Sequence

import numpy as np
from django.core.exceptions import ImproperlyConfigured

from ragchat.inference.encoder import Encoder, Floats

_WORD = re.compile(r"[^\W\d_]+")
_MOST_TOKENS_A_WORD = 1.4


class Reranker:
    def __init__(self, name: str) -> None:
        self._encoder = Encoder(name)
        head = self._encoder.folder / "head.npz"
        if not head.exists():
            raise ImproperlyConfigured(f"RAGCHAT_RERANKER: {name} is not a cross-encoder.")
        with np.load(head) as arrays:
            self._head = dict(arrays)

    def can_read(self, text: str) -> bool:
        """Whether it knows most words whole. Two texts that it cannot read seem alike to it."""
        words = _WORD.findall(text[:300])
        return self._encoder.count_tokens(" ".join(words)) <= _MOST_TOKENS_A_WORD * len(words)

    def score(self, question: str, texts: Sequence[str]) -> Floats:
        """Logits: about -11 for an unrelated text, and above 0 for one that answers."""
        scores = np.empty(len(texts), np.float32)
        head = self._head
        for i, states in self._encoder.encode([(question, text) for text in texts]):
            pooled = np.tanh(head["pooler.dense.weight"] @ states[0] + head["pooler.dense.bias"])
            scores[i] = head["classifier.weight"][-1] @ pooled + head["classifier.bias"][-1]
        return scores
