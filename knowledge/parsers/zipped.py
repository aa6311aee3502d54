"""A zip of documents, read as one document with each file under its name."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipInfo
from zlib import error as BadCompression

from knowledge import parsers
from knowledge.parsers.archive import Archive
from knowledge.parsers.parts import Parts, under
from knowledge.parsers.types import Parsed, Section, Unreadable, damaged, too_large

MAX_FILES = 200
MAX_UNPACKED_BYTES = 200 * 2**20

_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\.DS_Store$|Thumbs\.db$|desktop\.ini$|~\$)")
_HAS_UTF8_NAME = 0x800


def parse(data: bytes) -> Parsed:
    archive = Archive(data)
    members = [m for m in archive.members() if not (m.is_dir() or _SYSTEM_FILE.search(m.filename))]
    # Both are known from the list of contents, before anything is unpacked.
    if len(members) > MAX_FILES:
        raise too_large(f"holds more than {MAX_FILES} files")
    size = sum(member.file_size for member in members)
    if size > min(MAX_UNPACKED_BYTES, archive.allowance):
        raise too_large("is too large once unpacked")
    parts = Parts()
    sections: list[Section] = []
    for name, member in sorted(((_name(m), m) for m in members), key=lambda named: named[0]):
        if any(part.startswith(".") and part != ".." for part in PurePosixPath(name).parts):
            parts.hidden.append("hidden files")
            continue
        try:
            sections += under(name, parts.read(name, _content(archive, name, member)))
        except Unreadable as cause:
            parts.note_unread(name, cause)
            # Whoever downloads the zip gets them, and nothing has checked what they hold.
            parts.hidden += ["files that were not read"] * bool(member.file_size)
    if not sections and parts.warnings:
        raise Unreadable(f"Nothing in the zip could be read. {parts.warning()}")
    return Parsed(tuple(sections), warning=parts.warning(), hidden=tuple(parts.hidden))


def _name(member: ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    name = member.filename
    if not (member.flag_bits & _HAS_UTF8_NAME or name.isascii()):
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _content(archive: Archive, name: str, member: ZipInfo) -> bytes:
    if name.lower().endswith(".zip"):
        raise Unreadable("A zip inside a zip is not opened.")
    parsers.check_supported(name, member.file_size)
    try:
        return archive.unpack(member)
    except (BadZipFile, BadCompression, EOFError):
        raise damaged() from None
