"""What each kind of source gives a sync."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO


class Unreachable(Exception):
    """A source, or one of its files, could not be read. The message is safe to store and show."""


@dataclass(frozen=True)
class Entry:
    name: str  # its document's
    stamp: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    address: str = ""


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by name, what is there but unread
    skipped: dict[str, str] = field(default_factory=dict)  # and what is not to be read
    empty_folders: list[str] = field(default_factory=list)
    incomplete: str = ""  # why it may lack files that are still there


def open_bytes(file: Path) -> AbstractContextManager[IO[bytes]]:
    return file.open("rb")
