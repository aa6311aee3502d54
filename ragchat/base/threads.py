"""Runs blocking work for the event loop without holding anything shared afterwards."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from itertools import count
from queue import PriorityQueue
from typing import Any, ParamSpec, TypeVar

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import connection

P = ParamSpec("P")
T = TypeVar("T")

_asked_at = ContextVar[float]("asked_at")


class _OldestFirst(ThreadPoolExecutor):
    """If a crowd's questions took their steps in turn, each would wait as long as the last."""

    def __init__(self, threads: int, name: str) -> None:
        super().__init__(threads, name)
        self._waiting = PriorityQueue[tuple[float, int, Future[Any], Callable[[], Any]]]()
        self._numbers = count()

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future, since = Future[T](), _asked_at.get(time.monotonic())
        self._waiting.put((since, next(self._numbers), future, partial(work, *args, **kwargs)))
        super().submit(self._run_next)
        return future

    def _run_next(self) -> None:
        *_, future, work = self._waiting.get()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:  # noqa: BLE001 (it is raised for whoever waits)
                future.set_exception(error)


# Two pools, so that a queue of searches never delays storing a question or renewing a lease.
_database_threads = _OldestFirst(4 if settings.EMBEDDED else 8, "database")  # SQLite has one writer
# One runs Python while another waits for the embedder. More would only contend for the interpreter.
_compute_threads = _OldestFirst(3 if settings.EMBEDDER_BASE_URL else 2, "compute")
_per_thread = threading.local()


def keep_place() -> None:
    """From here on, the calling task's work goes before whatever is asked for later."""
    _asked_at.set(time.monotonic())


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For short work on the database or the cache."""
    run = database_sync_to_async(work, thread_sensitive=False, executor=_database_threads)
    return await run(*args, **kwargs)


async def compute(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For work that keeps a core busy, such as running the local models."""
    run = database_sync_to_async(work, thread_sensitive=False, executor=_compute_threads)
    return await run(*args, **kwargs)


async def ahead_of_need(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For long work that nobody waits for yet, so it takes a thread from neither pool."""
    return await database_sync_to_async(work, thread_sensitive=False)(*args, **kwargs)


def run_from_job(waiting: Coroutine[Any, Any, T]) -> T:
    """Waits for a model without a connection, on a loop that this thread and its client keep."""
    release_connection()
    if not hasattr(_per_thread, "runner"):
        _per_thread.runner = asyncio.Runner()
    result: T = _per_thread.runner.run(waiting)
    return result


def release_connection() -> None:
    """Hands a pooled connection back. A thread keeps its SQLite one, which nobody waits for."""
    if "pool" in connection.settings_dict["OPTIONS"] and not connection.in_atomic_block:
        connection.close()
