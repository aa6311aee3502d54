"""Turns text into unit vectors: what a local model and an endpoint have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

from django.conf import settings

from ragchat.inference.encoder import Floats
from ragchat.inference.queries import fulfil, once_each

# Questions and statements with nothing in common, to see what a model makes of "unrelated".
_ASKED = ("When does the ferry leave?", "Who composed this opera?", "How do I prune roses?")
_STATED = (
    "Copper conducts heat well.",
    "The committee approved next year's budget after a long debate.",
    "Restart the router, then wait until the light turns green.",
)
_SPECIAL_TOKENS = 2


class EmbedderUnavailable(Exception):
    """The embedding server gave no usable vectors. The message is safe to show, store and log."""

    def __init__(self, cause: str = "", *, may_pass: bool = False) -> None:
        super().__init__(cause)
        self.may_pass = may_pass  # whether the same request may work later


class Embedder(ABC):
    id: str
    dimensions: int
    max_tokens: int
    _query_prefix: str
    _passage_prefix: str
    _unrelated = 0.0

    def connect(self) -> None:  # noqa: B027
        """An endpoint's `id` and `dimensions` are known only once it has answered."""

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    @property
    def passage_tokens(self) -> int:
        """The longest passage that is embedded whole."""
        return self.max_tokens - _SPECIAL_TOKENS - self.count_tokens(self._passage_prefix)

    def relatedness(self, cosines: Floats) -> Floats:
        """Puts models on one scale, 0 for unrelated: E5's cosines, say, rarely fall below 0.7."""
        return (cosines - self._unrelated) / (1 - self._unrelated)

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        return self._embed([self._query_prefix + text for text in texts], in_bulk=False)

    def start_embedding_queries(self, texts: Sequence[str]) -> Callable[[], Floats]:
        """An endpoint answers before this returns, so nobody waits for it in a transaction."""
        vectors = once_each(texts, partial(fulfil, self.embed_queries))()
        return lambda: vectors

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        return self._embed([self._passage_prefix + text for text in texts], in_bulk=True)

    @abstractmethod
    def _embed(self, texts: Sequence[str], *, in_bulk: bool) -> Floats:
        """Someone is waiting for the result, unless it is `in_bulk`."""

    def _calibrate(self, embed: Callable[[Sequence[str]], Floats]) -> None:
        asked = embed([self._query_prefix + text for text in _ASKED])
        stated = embed([self._passage_prefix + text for text in _STATED])
        self._unrelated = min(float((asked @ stated.T).mean()), 0.99)
        self.dimensions = asked.shape[1]


def prefixes_for(name: str, stated: tuple[str, str] = ("", "")) -> tuple[str, str]:
    """For a query and a passage."""
    query, passage = stated if any(stated) else _unstated_prefixes(name)
    instruction = settings.EMBEDDER_QUERY_INSTRUCTION
    return f"{instruction} " if instruction else query, passage


def _unstated_prefixes(name: str) -> tuple[str, str]:
    """Some models need them, and say so only in their model card."""
    if re.search(r"\be5\b", name, re.IGNORECASE):
        return "query: ", "passage: "
    if "nomic-embed-text" in name.lower():
        return "search_query: ", "search_document: "
    return "", ""
