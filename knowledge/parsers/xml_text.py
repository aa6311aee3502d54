"""XML: a line for each record, with each value after its name."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from knowledge.parsers.archive import parse_xml
from knowledge.parsers.decoding import decode, tidy, without_fence
from knowledge.parsers.hidden import COMMENTS
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.types import Parsed, Unreadable, save_as

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")  # It names an encoding that no longer applies.
# These have formatting and hidden parts, which would be read as if they were text.
_OFFICE = re.compile(
    r"<\?mso-application|urn:schemas-microsoft-com:office:spreadsheet|/office/word/2003/wordml"
    r"|urn:oasis:names:tc:opendocument:xmlns:office"
)
_FOR_PROGRAMS = ("schemaLocation", "noNamespaceSchemaLocation", "nil", "space")
_LONGEST_RECORD = 1000


def parse(data: bytes) -> Parsed:
    text = without_fence(tidy(decode(data)))
    if _OFFICE.search(text, endpos=4096):
        raise save_as("an office document in XML", ".docx or .xlsx")
    try:
        root = parse_xml(_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text).encode())
    except ParseError as error:
        raise Unreadable(
            f"The XML is damaged or cut short at line {error.position[0]:,}. "
            "Correct it, or export the file again."
        ) from None
    title = " ".join(root.findtext("title", "").split())
    return Parsed(to_sections(_blocks(root, 1)), title, hidden=(COMMENTS,) * ("<!--" in text))


def _blocks(element: Element, level: int) -> Iterator[Block]:
    if not _is_group(element):
        yield Block("; ".join(_fields(element, element.tag)), is_item=True)
        return
    # What tells a group from its like must stay with all that is in it.
    names = [text for tag in ("name", "title") if (text := element.findtext(tag, "").strip())]
    label = "; ".join([*names, *_attributes(element, "")])
    heading = Block(" ".join(f"{element.tag} ({label})".split()) if label else element.tag, level)
    yield heading
    for index, child in enumerate(element):
        if index and _is_group(element[index - 1]) and not _is_group(child):
            yield heading
        yield from _blocks(child, level + 1)


def _is_group(element: Element) -> bool:
    """Whether it needs a heading, and lines for what is in it."""
    if _is_text(element):
        return False
    records = [child.tag for child in element if child.attrib or not _is_text(child)]
    length = sum(len(text.strip()) for text in element.itertext())
    if len(set(records)) < len(records) or length > _LONGEST_RECORD:
        return True
    return any(map(_is_group, element))


def _is_text(element: Element) -> bool:
    """Also true of prose with markup inside it."""
    pieces = (element.text, *(child.tail for child in element))
    return not len(element) or any(piece and piece.strip() for piece in pieces)


def _fields(element: Element, name: str, prefix: str = "") -> Iterator[str]:
    if _is_text(element):
        if text := " ".join("".join(element.itertext()).split()):
            yield f"{name}: {text}"
        yield from _attributes(element, f"{name}.")
        return
    yield from _attributes(element, prefix)
    for child in element:
        yield from _fields(child, prefix + child.tag, f"{prefix}{child.tag}.")


def _attributes(element: Element, prefix: str) -> list[str]:
    return [
        f"{prefix}{name}: {value}"
        for name, value in element.items()
        if value and name not in _FOR_PROGRAMS
    ]
