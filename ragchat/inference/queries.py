"""Embeds queries: each text once for an answer, and those of several people in one batch."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar

import numpy as np

from ragchat.inference.encoder import CORES, Floats

Embed = Callable[[Sequence[str]], Floats]
Wanted = list[tuple[str, Future[Floats]]]

_SHORT = 200  # characters; a longer text gains nothing from a batch, and would hold one up

_embedded = ContextVar[dict[str, Future[Floats]]]("embedded")


def share_embeddings() -> None:
    """Among all that the calling task does from here on, in whichever threads."""
    _embedded.set({})


def once_each(texts: Sequence[str], start: Callable[[Wanted], None]) -> Callable[[], Floats]:
    """Search, recall and the search for a rewrite all ask for some of the same texts."""
    known = _embedded.get({})
    offered: Wanted = [(text, Future()) for text in texts]
    if wanted := [(text, own) for text, own in offered if known.setdefault(text, own) is own]:
        start(wanted)
    return lambda: np.array([known[text].result() for text in texts], np.float32)


def fulfil(embed: Embed, wanted: Wanted) -> None:
    try:
        vectors = embed([text for text, _ in wanted])
    except Exception as error:  # noqa: BLE001 (it is raised for each who waits)
        for _, future in wanted:
            future.set_exception(error)
    else:
        for (_, future), vector in zip(wanted, vectors, strict=True):
            future.set_result(vector)


class Batcher:
    """Nothing waits for a batch to fill: it is what gathered while the cores were busy."""

    def __init__(self, embed: Embed, threads: int = CORES) -> None:
        self._embed = embed
        self._threads = ThreadPoolExecutor(threads, "query")
        self._waiting: Wanted = []
        self._lock = threading.Lock()

    def add(self, wanted: Wanted) -> None:
        with self._lock:
            self._waiting += wanted
        for _ in wanted:
            self._threads.submit(self._embed_next)

    def _embed_next(self) -> None:
        with self._lock:
            batch = self._waiting[:1]
            if batch and len(batch[0][0]) <= _SHORT:
                batch = [each for each in self._waiting if len(each[0]) <= _SHORT]
            self._waiting = [each for each in self._waiting if each not in batch]
        if batch:
            fulfil(self._embed, batch)
