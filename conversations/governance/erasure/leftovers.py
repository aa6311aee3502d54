"""Clears SQLite's files of what was deleted, and looks whether any of it is still there."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.db import OperationalError, connection

from conversations.governance.erasure.removal import MARK_BYTES

_CHUNK_BYTES = 2**22
_OWNER_BYTES = 17  # all of one person's sealed values, and their wrapped key, begin alike
_QUICK_BYTES = 64 * 2**20
_PATIENCE_MILLISECONDS = 2000  # writers wait too, so a long reader is left to the sweep


def scrub(rebuild: bool = False) -> bool:
    """False if a reader still needs the write-ahead log, which is where old pages live on."""
    if connection.vendor != "sqlite":
        return True
    if connection.in_atomic_block:
        return False
    with connection.cursor() as cursor:
        if rebuild:
            with suppress(OperationalError):  # no room for the copy; the check then says so
                cursor.execute("VACUUM")
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={_PATIENCE_MILLISECONDS}")
        try:
            return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")


def is_quick_to_rebuild() -> bool:
    """Every writer waits while the file is copied."""
    return Path(connection.settings_dict["NAME"]).stat().st_size <= _QUICK_BYTES


def copies_in_files(marks: Collection[bytes]) -> int:
    """A mark is the start of one sealed value, or the shorter start of all that a person has."""
    owners = {mark[:_OWNER_BYTES] for mark in marks}
    found = 0
    for chunk in _chunks() if marks else ():
        for owner in owners:
            at = -1
            while 0 <= (at := chunk.find(owner, at + 1)) < _CHUNK_BYTES:
                found += owner in marks or chunk[at : at + MARK_BYTES] in marks
    return found


def _chunks() -> Iterator[bytes]:
    database = Path(connection.settings_dict["NAME"])
    yield from _chunks_of(_kept_open(database, database.stat().st_ino))
    with suppress(FileNotFoundError), Path(f"{database}-wal").open("rb") as log:
        yield from _chunks_of(log.fileno())


def _chunks_of(descriptor: int) -> Iterator[bytes]:
    offset = 0
    while chunk := os.pread(descriptor, _CHUNK_BYTES + MARK_BYTES, offset):
        yield chunk
        offset += _CHUNK_BYTES


@cache
def _kept_open(database: Path, inode: int) -> int:
    # Closing any descriptor of this file would drop the locks that SQLite holds on it.
    return os.open(database, os.O_RDONLY)
