"""Turns HTML elements into headings, paragraphs, lists and tables."""

import re
from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborNode

from knowledge.parsers.links import with_address
from knowledge.parsers.outline import Block
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.wrapping import UNSPACED

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
BLOCK_TAGS = {
    *_HEADING_LEVELS,
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div"),
    *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend"),
    *("li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "ul"),
    *("tbody", "td", "tfoot", "th", "thead", "tr"),
}
_WRAP_IN_UNSPACED = re.compile(f"(?<={UNSPACED.pattern})\n[ \t]*(?={UNSPACED.pattern})")
_SPACE = re.compile(r"\s+")


def to_blocks(parent: LexborNode | None) -> list[Block]:
    blocks: list[Block] = []
    words: list[str] = []
    for piece in _pieces(parent) if parent else ():
        if isinstance(piece, str):
            words.append(piece)
        else:
            blocks += _paragraph(words) + _element(piece)
            words = []
    return blocks + _paragraph(words)


def _pieces(parent: LexborNode) -> Iterator[str | LexborNode]:
    """Text and block elements. Not recursive, as old pages leave thousands of tags unclosed."""
    waiting = list(parent.iter(include_text=True))[::-1]
    while waiting:
        node = waiting.pop()
        if node.is_text_node:
            yield _SPACE.sub(" ", _WRAP_IN_UNSPACED.sub("", node.text_content or ""))
        elif node.tag in BLOCK_TAGS:
            yield node
        elif node.tag == "br":
            yield "\n"
        elif node.tag == "img":
            yield f" {node.attributes.get('alt') or ''} "
        elif node.tag == "sup" and node.text().isdecimal():
            yield f"^{node.text()}"  # Otherwise 10² would read as 102.
        elif node.tag == "a" and (href := node.attributes.get("href") or "").startswith("mailto:"):
            yield with_address(_SPACE.sub(" ", node.text()), href.partition("?")[0])
        elif node.is_element_node and node.tag not in ("annotation", "title"):
            waiting += list(node.iter(include_text=True))[::-1]


def _paragraph(words: list[str]) -> list[Block]:
    lines = (" ".join(line.split()) for line in "".join(words).split("\n"))
    text = "\n".join(filter(None, lines))
    return [Block(text)] if text else []


def _element(node: LexborNode) -> list[Block]:
    match node.tag:
        case "pre":
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            return [Block(node.text().strip("\n"))]
        case "table" if not _is_layout(node):
            return _table(node)
        case "ul" | "ol":
            return _list(node)
        case tag if tag in _HEADING_LEVELS:
            text = " ".join(block.text for block in to_blocks(node))
            return [Block(text.replace("\n", " "), _HEADING_LEVELS[tag])]
    return to_blocks(node)


def _list(node: LexborNode) -> list[Block]:
    blocks: list[Block] = []
    number = _number(node, "start", 1) - 1
    for piece in _pieces(node):
        item = _paragraph([piece]) if isinstance(piece, str) else _element(piece)
        if not isinstance(piece, str) and piece.tag == "li":
            number = _number(piece, "value", number + 1)
            if item and not (item[0].level or item[0].is_item):
                marker = f"{number}." if node.tag == "ol" else "-"
                item[0] = replace(item[0], text=f"{marker} {item[0].text}", is_item=True)
        blocks += item
    return blocks


def _is_layout(table: LexborNode) -> bool:
    if table.attributes.get("role") == "presentation":
        return True
    has_headers = any(cell.tag == "th" for row in _rows(table) for cell in row.iter())
    return not has_headers and table.css_first("td h1, td h2, td h3") is not None


def _table(table: LexborNode) -> list[Block]:
    captions = [
        block for part in table.iter() if part.tag == "caption" for block in to_blocks(part)
    ]
    rows = [
        [_cell(cell) for cell in row.iter() if cell.tag in ("td", "th")] for row in _rows(table)
    ]
    return captions + table_blocks(rows)


def _rows(table: LexborNode) -> Iterator[LexborNode]:
    for tag in ("thead", "tbody", "tfoot"):
        for group in table.iter():
            if group.tag == tag:
                yield from (row for row in group.iter() if row.tag == "tr")


def _cell(cell: LexborNode) -> Cell:
    bold = [child for child in cell.iter() if child.tag in ("b", "strong")]
    is_bold = bool(bold) and bold[0].text(strip=True) == cell.text(strip=True)
    return Cell(
        to_blocks(cell),
        columns=_number(cell, "colspan", 1) or 1,
        rows=_number(cell, "rowspan", 1) or 1,
        stands_out=cell.tag == "th" or is_bold,
    )


def _number(node: LexborNode, name: str, default: int) -> int:
    value = (node.attributes.get(name) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
