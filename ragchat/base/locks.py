"""How long a process may hold or wait for a lock on PostgreSQL, so that none can stall the rest.

The server ends the session of one that stops in a transaction, which frees its locks. Those who
wait outlast that. docs/architecture.md has the order in which locks are taken.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from django.db import DatabaseError, InterfaceError, connection

from ragchat.base.errors import Unavailable
from ragchat.base.threads import release_connection

IDLE = "idle_in_transaction_session_timeout"
# The last is for a process that stops while it is being sent rows.
LIMITS = {IDLE: 10, "lock_timeout": 15, "statement_timeout": 120, "tcp_user_timeout": 15}
_UNHURRIED_SECONDS = 24 * 3600
_QUEUE_SECONDS = 60
_is_unhurried = ContextVar("is_unhurried", default=False)


def as_options(own: str) -> str:
    """For libpq. Those in the database's address come last, and so win."""
    return " ".join([*(f"-c {name}={seconds}s" for name, seconds in LIMITS.items()), own]).strip()


@contextmanager
def unhurried() -> Iterator[None]:
    """For work whose length goes with the size of the store, such as a migration or a backup."""
    if connection.vendor != "postgresql" or _is_unhurried.get():
        yield
        return
    _run("; ".join(f"SET {name} = '{_UNHURRIED_SECONDS}s'" for name in LIMITS))
    token = _is_unhurried.set(True)
    try:
        yield
    finally:
        _is_unhurried.reset(token)
        with suppress(DatabaseError, InterfaceError):  # a session that is lost takes them with it
            _run("; ".join(f"RESET {name}" for name in LIMITS))


def may_think_for(seconds: int = LIMITS[IDLE]) -> None:
    """Between two statements, until this transaction ends."""
    if connection.vendor == "postgresql" and not _is_unhurried.get():
        _run(f"SET LOCAL {IDLE} = '{seconds:d}s'")


@contextmanager
def queued_at(door: threading.Semaphore) -> Iterator[None]:
    """Those who wait here hold no connection, so a crowd behind one lock cannot empty the pool."""
    if not door.acquire(blocking=False):
        release_connection()
        if not door.acquire(timeout=_QUEUE_SECONDS):
            raise Unavailable("The server is busy with others' requests. Try again shortly.")
    try:
        yield
    finally:
        door.release()


def _run(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
