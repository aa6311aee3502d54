"""An answer as plain text, with no marks of Markdown."""

import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from urllib.parse import unquote

from conversations.transfer.leaving.blocks import (
    Block,
    Code,
    Listing,
    Paragraph,
    Quote,
    Span,
    Table,
)

_WIDEST_TABLE = 80


def text_of(blocks: Sequence[Block], between: str = "\n\n") -> str:
    return between.join(map(_block, blocks))


def line_of(spans: Sequence[Span]) -> str:
    """A link is followed by its address, unless it shows that itself."""
    line = ""
    for link, linked in groupby(spans, lambda span: span.link):
        text, address = "".join(map(_words, linked)), link.removeprefix("mailto:")
        is_shown = unquote(address) in ("", unquote(text), f"https://{unquote(text)}")
        line += text if is_shown else f"{text} ({address})"
    return line


def _words(span: Span) -> str:
    return f"[struck out: {span.text}]" if "s" in span.styles else span.text


def _block(block: Block) -> str:
    match block:
        case Paragraph(spans):
            return line_of(spans)
        case Code(text):
            return text
        case Quote(blocks):
            return textwrap.indent(text_of(blocks), "    ")
        case Listing(items, start):
            return "\n".join(
                _hanging("• " if start is None else f"{number}. ", text_of(item, "\n"))
                for number, item in enumerate(items, start or 0)
            )
        case Table():
            return _table(block)
    return "─" * 20


def _hanging(marker: str, text: str) -> str:
    return marker + text.replace("\n", "\n" + " " * len(marker))


def _table(table: Table) -> str:
    """In columns if they fit a mail's line, and otherwise with each cell under its name."""
    head, *body = rows = [[line_of(cell.spans) for cell in row] for row in table.rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    has_breaks = any("\n" in cell for row in rows for cell in row)
    if body and (has_breaks or sum(widths) + 2 * len(widths) > _WIDEST_TABLE):
        names = [f"{textwrap.shorten(name, _WIDEST_TABLE)}: " if name else "" for name in head]
        return "\n\n".join(
            "\n".join(_hanging(name, cell) for name, cell in zip(names, row, strict=True) if cell)
            for row in body
        )
    alignments = [cell.alignment for cell in table.rows[0]]
    return "\n".join("  ".join(map(_padded, row, widths, alignments)).rstrip() for row in rows)


def _padded(cell: str, width: int, alignment: str) -> str:
    padding = " " * (width - _width(cell))
    return padding + cell if alignment == "right" else cell + padding


def _width(text: str) -> int:
    letters = (each for each in text if not unicodedata.combining(each))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in letters)
