"""Reads the zip archives that office files and e-books are made of, within limits."""

import io
import posixpath
import zipfile
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from knowledge.parsers.refusals import damaged, protected, too_large
from knowledge.parsers.xml_tree import parse_xml

MAX_MEMBERS = 20_000
MAX_UNPACKED_BYTES = 500 * 2**20
# As a tree, XML needs about ten times its size in memory.
MAX_TREE_BYTES = 100 * 2**20

# Even very repetitive documents shrink less than a hundredfold.
_MAX_RATIO = 400
_HARMLESS_BYTES = 10 * 2**20


class Archive:
    """Only what is read counts against the limits, so pictures and videos cost nothing."""

    def __init__(self, data: bytes) -> None:
        # Counted by their signature, because listing a million members is itself slow.
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise too_large(f"has more than {MAX_MEMBERS:,} parts")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._members = {_key(member.filename): member for member in self._zip.infolist()}
        self._allowance = min(MAX_UNPACKED_BYTES, _HARMLESS_BYTES + _MAX_RATIO * len(data))

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def read(self, name: str, limit: int = MAX_TREE_BYTES) -> bytes:
        member = self._members.get(_key(name))
        # The other methods of compression cannot be stopped at a given size.
        if not member or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged()
        if member.flag_bits & 1:
            raise protected()
        if member.file_size > min(limit, self._allowance):
            raise too_large("is too large once unpacked")
        self._allowance -= member.file_size
        with self._zip.open(member) as stream:
            return stream.read(member.file_size)

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name))


def resolve(source: str, address: str) -> str:
    """The name of the member that an address in the member `source` points to."""
    path = posixpath.join(posixpath.dirname(source), address.partition("#")[0])
    return posixpath.normpath(path).lstrip("/")


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()
