"""The ledger: a folder outside the database and its backups, which no restore writes over.

`audit-head` is one line: the ledger's own id, then the number and the seal of the last audit entry.
It shows when entries are cut off the end. The journals are only ever added to.
"""

import fcntl
import json
import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from ragchat.audit.models import Store
from ragchat.base.errors import Unavailable
from ragchat.base.files import sync_folder

logger = logging.getLogger(__name__)

T = TypeVar("T")

ERASURES, ACCESS = "erasures.jsonl", "access.jsonl"
_HEAD, _CURRENT_AT = "audit-head", "current-at"
_PATIENCE_SECONDS = 0.5
_LINE = re.compile(rb"([0-9a-f]{32}) (\d+) ([0-9a-f]{64}|)\n")


@dataclass(frozen=True)
class LedgerHead:
    ledger_id: str = ""  # empty if there is no ledger
    number: int = 0
    seal: str = ""


def start_ledger(ledger_id: str) -> None:
    """Leaves the id of one that is there."""
    settings.LEDGER_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(_file(_HEAD), os.O_RDWR | os.O_CREAT) as descriptor:
        if not _read(descriptor).ledger_id:
            os.pwrite(descriptor, f"{ledger_id} 0 \n".encode(), 0)
            os.fsync(descriptor)
    for name in (ERASURES, ACCESS, _CURRENT_AT):
        os.close(os.open(_file(name), os.O_WRONLY | os.O_CREAT, 0o600))
    sync_folder(settings.LEDGER_DIR)


def read_head(folder: Path | None = None) -> LedgerHead:
    try:
        with _locked((folder or settings.LEDGER_DIR) / _HEAD, os.O_RDONLY) as descriptor:
            return _read(descriptor)
    except FileNotFoundError:
        return LedgerHead()


def advance_head(number: int, seal: str) -> None:
    """Never moves it back."""
    with _locked(_file(_HEAD), os.O_RDWR) as descriptor:
        if (head := _read(descriptor)).number < number:
            # One short write in place, never shorter than the last. A power cut leaves it behind.
            os.pwrite(descriptor, f"{head.ledger_id} {number} {seal}\n".encode(), 0)
    mark_current()


def mark_current() -> None:
    """In the file's words, since a copy does not keep its date."""
    with suppress(FileNotFoundError), _locked(_file(_CURRENT_AT), os.O_WRONLY) as descriptor:
        os.pwrite(descriptor, f"{timezone.now().isoformat(timespec='seconds')}\n".encode(), 0)


def last_current() -> datetime | None:
    try:
        return datetime.fromisoformat(_file(_CURRENT_AT).read_text().strip())
    except (FileNotFoundError, ValueError):
        return None


def write_ahead(journal: str, line: dict[str, Any]) -> None:
    """Before the commit of what it tells of."""
    store = Store.objects.select_for_update().get()
    is_ours = store.ledger_id == read_head().ledger_id and _file(journal).exists()
    if not is_ours or journal_bytes() < store.ledger_bytes:
        raise Unavailable("The store's ledger is missing, so nothing was changed. Tell an admin.")
    append(journal, line)
    Store.objects.update(ledger_bytes=journal_bytes())


def append(journal: str, line: dict[str, Any]) -> None:
    with _locked(_file(journal), os.O_WRONLY | os.O_APPEND) as descriptor:
        size = os.fstat(descriptor).st_size
        try:
            with open(descriptor, "w", closefd=False) as file:
                # The break comes first, so that a line torn by a crash does not spoil the next.
                file.write("\n" + json.dumps(line, default=str))
            os.fsync(descriptor)
        except OSError:
            os.ftruncate(descriptor, size)
            raise


def read_lines(journal: str, parse: Callable[[Any], T]) -> Iterator[T]:
    with suppress(FileNotFoundError), _file(journal).open(errors="replace") as file:
        for number, text in enumerate(file, 1):
            try:
                if text.strip():
                    yield parse(json.loads(text))
            except (ValueError, KeyError, TypeError):
                logger.warning("Line %d of %s is damaged, and is left out.", number, file.name)


def journal_bytes() -> int:
    """Each is opened, since a network file system may have cached its size."""
    total = 0
    for name in (ERASURES, ACCESS):
        with suppress(FileNotFoundError), _locked(_file(name), os.O_RDONLY) as descriptor:
            total += os.fstat(descriptor).st_size
    return total


def _file(name: str) -> Path:
    return Path(settings.LEDGER_DIR) / name


@contextmanager
def _locked(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        _lock(descriptor, fcntl.LOCK_SH if flags == os.O_RDONLY else fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def _lock(descriptor: int, kind: int) -> None:
    """Nothing frees the lock of a process that has stalled, so the rest go on without it.

    Each write is one call, and the worst that a late one can do is to leave the head behind.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        time.sleep(0.002)
    return None


def _read(descriptor: int) -> LedgerHead:
    if not (content := os.pread(descriptor, 256, 0)):
        return LedgerHead()
    if not (line := _LINE.match(content)):
        raise ImproperlyConfigured(
            f"{_file(_HEAD)} is damaged. Put a copy back, or remove it and run `ragchat adopt`."
        )
    return LedgerHead(line[1].decode(), int(line[2]), line[3].decode())
