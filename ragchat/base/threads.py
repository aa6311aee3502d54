"""Runs blocking work for the event loop without holding anything shared afterwards."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Executor
from functools import partial
from typing import Any, ParamSpec, TypeVar

from django.db import connection

from ragchat.base.errands import ErrandThreads
from ragchat.base.requests import request_id, working_for

P = ParamSpec("P")
T = TypeVar("T")

# Two pools, so that a queue of searches never delays storing a question or renewing a lease.
_database_threads = ErrandThreads(8, "database")
_compute_threads = ErrandThreads(4, "compute", lanes=3)
_per_thread = threading.local()

GIVE_WAY_SECONDS = 1.0


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For short work on the database or the cache."""
    return await _run(_database_threads, partial(work, *args, **kwargs))


async def compute(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For work that keeps a core busy, such as running the local models."""
    return await _run(_compute_threads, partial(work, *args, **kwargs))


def give_way() -> None:
    """For a job, between its steps: waits while questions need the cores, but not for long."""
    _compute_threads.wait_until_idle(GIVE_WAY_SECONDS)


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


async def _run(threads: Executor, work: Callable[[], T]) -> T:
    request = request_id.get()

    def run_and_release() -> T:
        try:
            with working_for(request):
                return work()
        finally:
            release_connection()

    return await asyncio.get_running_loop().run_in_executor(threads, run_and_release)
