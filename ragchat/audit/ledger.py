"""A copy of the log's head outside the database, which shows when entries are cut off the end.

The file is one line: the ledger's own id, then the number and the seal of the last entry.
"""

import fcntl
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

_LINE = re.compile(rb"([0-9a-f]{32}) (\d+) ([0-9a-f]{64}|)\n")


@dataclass(frozen=True)
class LedgerHead:
    ledger_id: str = ""  # empty if there is no ledger
    number: int = 0
    seal: str = ""


def head_file() -> Path:
    return Path(settings.LEDGER_DIR) / "audit-head"


def read_head() -> LedgerHead:
    try:
        with _locked(os.O_RDONLY, fcntl.LOCK_SH) as descriptor:
            return _read(descriptor)
    except FileNotFoundError:
        return LedgerHead()


def advance_head(number: int, seal: str) -> None:
    """Starts the ledger if there is none, and never moves its head back."""
    head_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(os.O_RDWR | os.O_CREAT, fcntl.LOCK_EX) as descriptor:
        head = _read(descriptor)
        if head.ledger_id and head.number >= number:
            return
        # One short write in place, never shorter than the last. A power cut only leaves it behind.
        line = f"{head.ledger_id or secrets.token_hex(16)} {number} {seal}\n"
        os.pwrite(descriptor, line.encode(), 0)
        if not head.ledger_id:
            os.fsync(descriptor)


@contextmanager
def _locked(flags: int, lock: int) -> Iterator[int]:
    descriptor = os.open(head_file(), flags, 0o600)
    try:
        fcntl.flock(descriptor, lock)
        yield descriptor
    finally:
        os.close(descriptor)


def _read(descriptor: int) -> LedgerHead:
    if not (content := os.pread(descriptor, 256, 0)):
        return LedgerHead()
    if not (line := _LINE.fullmatch(content)):
        raise ImproperlyConfigured(
            f"{head_file()} is damaged. Put a copy back, or remove it to start it afresh."
        )
    return LedgerHead(line[1].decode(), int(line[2]), line[3].decode())
