"""Reads the zipped XML that office files and e-books are made of, within limits.

Entities are refused, and namespaces are dropped because they differ between editions.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring, iterparse

from knowledge.parsers.types import Unreadable, damaged, protected, too_large

TRUE, FALSE = ("1", "true"), ("0", "false", "off")

MAX_MEMBERS = 20_000
MAX_UNPACKED_BYTES = 500 * 2**20
# As a tree, XML needs about ten times its size in memory.
MAX_TREE_BYTES = 100 * 2**20

# Even very repetitive documents shrink less than a hundredfold.
_MAX_RATIO = 400
_HARMLESS_BYTES = 10 * 2**20

_ENTITY_DECLARATIONS = (b"<!ENTITY", "<!ENTITY".encode("utf-16-le")[:-1])


class Archive:
    """Only what is read counts against the limits, so pictures and videos cost nothing."""

    def __init__(self, data: bytes) -> None:
        # Counted by their signature, because listing a million members is itself slow.
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise too_large(f"has more than {MAX_MEMBERS:,} parts")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._members = {_key(member.filename): member for member in self._zip.infolist()}
        self.allowance = min(MAX_UNPACKED_BYTES, _HARMLESS_BYTES + _MAX_RATIO * len(data))

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def members(self) -> list[zipfile.ZipInfo]:
        return self._zip.infolist()

    def read(self, name: str, limit: int = MAX_TREE_BYTES) -> bytes:
        if not (member := self._members.get(_key(name))):
            raise damaged()
        return self.unpack(member, limit)

    def unpack(self, member: zipfile.ZipInfo, limit: int = MAX_TREE_BYTES) -> bytes:
        if member.flag_bits & 1:
            raise protected()
        # The other methods of compression cannot be stopped at a given size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("The file is packed by a method other than Deflate. Save it again.")
        if member.file_size > min(limit, self.allowance):
            raise too_large("is too large once unpacked")
        self.allowance -= member.file_size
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


def parse_xml(data: bytes) -> Element:
    _refuse_entities(data)
    root = fromstring(data)
    for element in root.iter():
        element.tag = _local_name(element.tag)
        if attributes := element.items():
            element.attrib = {_local_name(name): value for name, value in attributes}
    return root


def stream_xml(data: bytes, *tags: str) -> Iterator[Element]:
    """The elements with these tags, each emptied after use to keep memory low."""
    _refuse_entities(data)
    for _, element in iterparse(io.BytesIO(data)):
        element.tag = _local_name(element.tag)
        if element.tag in tags:
            yield element
            element.clear()


def attribute(element: Element, path: str, name: str = "val") -> str:
    found = element.find(path)
    return "" if found is None else found.get(name, "")


@lru_cache(maxsize=4096)
def _local_name(name: str) -> str:
    namespace, _, local = name.rpartition("}")
    # An element can have both an id of its own and the id of a relationship.
    return "rid" if local == "id" and namespace.endswith("/relationships") else local


def _refuse_entities(data: bytes) -> None:
    if any(declaration in data for declaration in _ENTITY_DECLARATIONS):
        raise Unreadable(
            "The file defines XML entities, which can expand without limit. "
            "Open it in the program that made it and save a fresh copy."
        )
