"""An uploaded export: the lists of conversations in it, and where it waits, encrypted."""

import io
import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from conversations.models import PIECE_BYTES, Import
from conversations.transfer.imports.archive import UNREADABLE
from ragchat.base.errors import Refusal, TooLarge
from ragchat.base.jobs import Abandoned

MAX_UNPACKED_MEGABYTES = 2000
# data/conversations.json is ragchat's own.
_LIST = re.compile(r"(?!data/)(?:[^/]+/)?conversations(?:-\d{1,6})?\.json")


@dataclass(frozen=True)
class Listing:
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def listings_in(file: IO[bytes]) -> list[Listing]:
    """Empty unless it looks like ChatGPT's or Claude's: a JSON list, or a zip with some."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    file.seek(0)
    if start.startswith(b"["):
        return [Listing("The file", size, lambda: file)]
    try:
        archive = zipfile.ZipFile(file)
    except UNREADABLE:
        return []
    entries = [entry for entry in archive.infolist() if _LIST.fullmatch(entry.filename)]
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_MEGABYTES * 2**20:
        raise TooLarge(f"The conversations in this zip are over {MAX_UNPACKED_MEGABYTES:,} MB.")
    # zipfile unpacks the other methods with no bound on memory.
    if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise Refusal("This zip was packed again in another way. Import it as it was downloaded.")
    return [
        Listing(PurePosixPath(entry.filename).name, entry.file_size, partial(archive.open, entry))
        for entry in sorted(entries, key=lambda entry: entry.filename)
    ]


def stored_upload(job: Import) -> IO[bytes]:
    return io.BufferedReader(_Pieces(job), PIECE_BYTES)


class _Pieces(io.RawIOBase):
    def __init__(self, job: Import) -> None:
        self._job, self._position = job, 0

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._job.size:
            return 0
        number, start = divmod(self._position, PIECE_BYTES)
        piece = self._job.pieces.filter(number=number).values_list("content", flat=True).first()
        if piece is None:
            raise Abandoned
        data = piece[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._job.size)[whence]
        if position < 0:
            raise OSError("That is before the start of the file.")
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    seekable = readable
