"""Django's SQLite backend, with a queue for the writers of one process.

SQLite's own writers sleep and try again, ever less often, so one can be passed over for seconds.
"""

import threading
from collections.abc import Callable
from typing import Any

from django.core.signals import request_finished
from django.db import OperationalError, connections
from django.db.backends.sqlite3 import base
from django.dispatch import receiver

_WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")
_write_locks: dict[str, threading.Lock] = {}


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lock = _write_locks.setdefault(str(self.settings_dict["NAME"]), threading.Lock())
        self._has_lock = False
        self.execute_wrappers.append(self._execute_in_turn)

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self._release_unless_writing()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._release_unless_writing()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release()

    def _execute_in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self._has_lock or not sql.startswith(_WRITES):
            return execute(sql, *rest)
        self._has_lock = self._lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"])
        if not self._has_lock:
            raise OperationalError("database is locked")
        try:
            return execute(sql, *rest)
        finally:
            self._release_unless_writing()

    def _release_unless_writing(self) -> None:
        if not (self._has_lock and self.connection.in_transaction):
            self._release()

    def _release(self) -> None:
        if self._has_lock:
            self._has_lock = False
            self._lock.release()


@receiver(request_finished)
def _close_connections(**signal: object) -> None:
    """A thread keeps its connection, but a request's thread ends with the request."""
    connections.close_all()
