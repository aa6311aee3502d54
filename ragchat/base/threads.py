"""Runs blocking work for the event loop without holding anything shared afterwards."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from channels.db import database_sync_to_async
from django.db import connection

P = ParamSpec("P")
T = TypeVar("T")

# Two pools, so that a queue of searches never delays storing a question or renewing a lease.
_database_threads = ThreadPoolExecutor(8, "database")
_compute_threads = ThreadPoolExecutor(3, "compute")
_per_thread = threading.local()


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For short work on the database or the cache."""
    run = database_sync_to_async(work, thread_sensitive=False, executor=_database_threads)
    return await run(*args, **kwargs)


async def compute(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For work that keeps a core busy, such as running the local models."""
    run = database_sync_to_async(work, thread_sensitive=False, executor=_compute_threads)
    return await run(*args, **kwargs)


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
