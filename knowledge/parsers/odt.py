"""OpenDocument text, as it reads once every tracked change is accepted."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import Archive
from knowledge.parsers.odt_formatting import write_out_formatting
from knowledge.parsers.odt_hidden import take_out_hidden
from knowledge.parsers.outline import Block, real_title, to_sections
from knowledge.parsers.prose import with_address
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.types import Parsed, protected

_MANIFEST = "META-INF/manifest.xml"
_UNSEEN = {
    *("tracked-changes", "table-of-content", "forms", "ruby-text", "binary-data"),
    *("page-number", "page-count", "desc"),
}
_SHAPES = {"frame", "custom-shape", "g", "rect", "ellipse"}
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_MOST_REPEATS = 100


def parse(data: bytes) -> Parsed:
    content, styles, title, left_out = open_document(data)
    reader = _Reader(content, styles)
    body = [block for text in content.iterfind("body/text") for block in reader.blocks(text)]
    margins = dict.fromkeys(
        Block(block.text) for page in styles.iter("master-page") for block in reader.blocks(page)
    )
    return Parsed(to_sections(body) + to_sections(margins), title, hidden=tuple(left_out))


def open_document(data: bytes) -> tuple[Element, Element, str, list[str]]:
    """The content, the styles and the title of any OpenDocument file, and what was left out."""
    archive = Archive(data)
    if _MANIFEST in archive and b"encryption-data" in archive.read(_MANIFEST):
        raise protected()
    styles, meta = (
        archive.xml(name) if name in archive else Element(name)
        for name in ("styles.xml", "meta.xml")
    )
    content = archive.xml("content.xml")
    left_out = take_out_hidden(content, styles)
    for root in (content, styles):
        write_out_formatting(root, styles)
    return content, styles, real_title(meta.findtext("meta/title", "")), left_out


def inline_text(parent: Element) -> str:
    parts = [_collapse(parent.text)]
    for child in parent:
        if child.tag == "note":
            parts.append(f"[{child.findtext('note-citation', '')}]")
        elif child.tag not in _UNSEEN and child.tag not in _SHAPES:
            text = _CHARACTERS.get(child.tag) or inline_text(child)
            parts.append(with_address(text, child.get("href", "")))
        parts.append(_collapse(child.tail))
    return "".join(parts)


def bold_styles(*roots: Element) -> set[str]:
    return {
        style.get("name", "")
        for root in roots
        for style in root.iter("style")
        if style.find("text-properties[@font-weight='bold']") is not None
    }


def _collapse(text: str | None) -> str:
    return re.sub(r"[ \t\r\n]+", " ", text) if text else ""


class _Reader:
    def __init__(self, *roots: Element) -> None:
        self._numbered_levels = {
            (style.get("name"), int(level.get("level", 1)))
            for root in roots
            for style in root.iter("list-style")
            for level in style.iterfind("list-level-style-number")
        }
        self._bold_styles = {"Table_20_Heading"} | bold_styles(*roots)

    def blocks(self, parent: Element, list_style: str = "", depth: int = 0) -> Iterator[Block]:
        for element in parent:
            if element.tag in ("p", "h"):
                level = int(element.get("outline-level", 1)) if element.tag == "h" else 0
                yield Block(inline_text(element).strip(), level)
                yield from self.blocks(element)
            elif element.tag == "note":
                words = " ".join(block.text for block in self.blocks(element))
                yield Block(f"[{element.findtext('note-citation', '')}] {words}")
            elif element.tag == "list":
                yield from self._list(element, element.get("style-name", list_style), depth + 1)
            elif element.tag == "table":
                yield from table_blocks(list(self._rows(element)))
            elif element.tag not in _UNSEEN:
                yield from self.blocks(element)

    def _list(self, items: Element, style: str, depth: int) -> Iterator[Block]:
        number = 0
        for item in items:
            number = int(item.get("start-value", number + 1))
            marker = f"{number}." if (style, depth) in self._numbered_levels else "-"
            for index, block in enumerate(self.blocks(item, style, depth)):
                if index == 0 and block.text and not (block.level or block.is_item):
                    block = replace(block, text=f"{marker} {block.text}", is_item=True)
                yield block

    def _rows(self, parent: Element) -> Iterator[list[Cell]]:
        for element in parent:
            if element.tag != "table-row":
                yield from self._rows(element)
                continue
            row = []
            for cell in element.iterfind("table-cell"):
                repeats = min(int(cell.get("number-columns-repeated", 1)), _MOST_REPEATS)
                row += [self._cell(cell, parent.tag == "table-header-rows")] * repeats
            yield row

    def _cell(self, cell: Element, is_header: bool) -> Cell:
        is_bold = all(line.get("style-name") in self._bold_styles for line in cell.iter("p"))
        return Cell(
            list(self.blocks(cell)),
            columns=int(cell.get("number-columns-spanned", 1)),
            rows=int(cell.get("number-rows-spanned", 1)),
            stands_out=is_header or is_bold,
        )
