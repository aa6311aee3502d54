"""An uploaded export: the lists of conversations in it, and where it waits, encrypted."""

import io
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from conversations.models import PIECE_BYTES, Import
from conversations.transfer.export.files import MANIFEST
from conversations.transfer.imports.archive import UNREADABLE
from conversations.transfer.imports.products.chats import LeftOut
from conversations.transfer.imports.products.reading import READERS
from ragchat.base.errors import Refusal, TooLarge
from ragchat.base.jobs import Abandoned

MAX_UNPACKED_MEGABYTES = 2000
MAX_FILES = 200_000
# data/conversations.json is ragchat's own.
_LIST = re.compile(
    r"(?!data/)(?:[^/]+/)?(?:conversations(?:-\d{1,6})?|(?:[a-z]+-)?chats?-export-\d{1,20})\.json"
)
_INNER_ZIP = re.compile(r"(?:.*/)?conversations[^/]*\.zip", re.IGNORECASE)
_BESIDE = {
    LeftOut.PROJECT_FILES: re.compile(r"^(?:[^/]+/)?projects(?:/[^/]+)?\.json"),
    LeftOut.MEMORY_FILES: re.compile(r"^(?:[^/]+/)?memories(?:/[^/]+)?\.json"),
}
_A_CHAT = re.compile(rf'"(?:{"|".join(READERS)})"\s*:'.encode())
_A_MANIFEST = re.compile(rb'"(?:data_files|export_url)"\s*:')
_ZIP_ENTRY = b"PK\x01\x02"
_START_BYTES = 2**16


@dataclass(frozen=True)
class Listing:
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def listings_in(file: IO[bytes]) -> list[Listing]:
    """Empty unless it looks like another product's: JSON with conversations, or a zip with some."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(_START_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    file.seek(0)
    if start.startswith(b"[") or (start.startswith(b"{") and _A_CHAT.search(start)):
        return [Listing("The file", size, lambda: file)]
    if start.startswith(b"{") and _A_MANIFEST.search(start):
        raise Refusal(
            "This file only lists the parts of Claude's export. Open it, download each link whose "
            "file is named like conversations-000.zip, and import those."
        )
    try:
        archive = zipfile.ZipFile(file)
    except UNREADABLE:
        return []
    entries = [entry for entry in archive.infolist() if _LIST.fullmatch(entry.filename)]
    names = archive.namelist()
    if not entries and MANIFEST not in names and any(map(_INNER_ZIP.fullmatch, names)):
        raise Refusal(
            "The conversations are in a zip inside this one. Unpack it, and import each zip whose "
            'name starts with "Conversations". OpenAI puts them in "User Online Activity".'
        )
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_MEGABYTES * 2**20:
        raise TooLarge(f"The conversations in this zip are over {MAX_UNPACKED_MEGABYTES:,} MB.")
    # zipfile unpacks the other methods with no bound on memory.
    if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise Refusal("This zip was packed again in another way. Import it as it was downloaded.")
    return [
        Listing(PurePosixPath(entry.filename).name, entry.file_size, partial(archive.open, entry))
        for entry in sorted(entries, key=lambda entry: entry.filename)
    ]


def check_file_count(file: IO[bytes]) -> None:
    """Opening a zip holds its whole list of files in memory, at ten times the size."""
    file.seek(0)
    chunks = iter(partial(file.read, PIECE_BYTES), b"")
    if sum(chunk.count(_ZIP_ENTRY) for chunk in chunks) > MAX_FILES:
        raise TooLarge(f"This zip holds over {MAX_FILES:,} files.")


def left_beside(file: IO[bytes]) -> Counter[str]:
    """The files of a zip that hold the product's projects and its memory."""
    try:
        names = zipfile.ZipFile(file).namelist()
    except UNREADABLE:
        return Counter()
    return Counter(kind for kind, named in _BESIDE.items() for n in names if named.fullmatch(n))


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
