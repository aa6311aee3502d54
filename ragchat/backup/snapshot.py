"""One moment's view of the database, which keeps no writer waiting."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

from django.db import connection, connections, transaction


def snapshot() -> AbstractContextManager[None]:
    return _sqlite_copy() if connection.vendor == "sqlite" else _postgres_snapshot()


@contextmanager
def _postgres_snapshot() -> Iterator[None]:
    with transaction.atomic(durable=True), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


@contextmanager
def _sqlite_copy() -> Iterator[None]:
    """A long read would hold up an erasure, which empties the write-ahead log."""
    database: Any = connections["default"]
    database.ensure_connection()
    live = database.connection
    # SQLite keeps a database with no name in a temporary file that no crash leaves behind.
    options = database.get_connection_params() | {"database": ""}
    with closing(database.get_new_connection(options)) as copy:
        live.backup(copy)
        database.connection = copy
        try:
            yield
        finally:
            database.connection = live
