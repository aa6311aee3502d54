"""Parses XML without entities, and without namespaces, which differ between editions."""

import io
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring, iterparse

from knowledge.parsers.types import Unreadable

_ENTITY_DECLARATIONS = (b"<!ENTITY", "<!ENTITY".encode("utf-16-le")[:-1])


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
