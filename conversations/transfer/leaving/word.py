"""An answer as a Word document, with Word's own headings, lists, tables and links."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Final, NamedTuple
from xml.sax.saxutils import escape

from django.template.loader import render_to_string

from conversations.transfer.leaving.blocks import (
    Block,
    Code,
    Listing,
    Paragraph,
    Quote,
    Rule,
    Span,
    Table,
    directions_in,
    is_right_to_left,
)

WORD_TYPE: Final = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_PARTS = {
    "[Content_Types].xml": "types",
    "_rels/.rels": "package",
    "docProps/core.xml": "properties",
    "word/_rels/document.xml.rels": "links",
    "word/document.xml": "document",
    "word/numbering.xml": "numbering",
    "word/settings.xml": "settings",
    "word/styles.xml": "styles",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLES = {"strong": "<w:b/><w:bCs/>", "em": "<w:i/><w:iCs/>", "s": "<w:strike/>"}
_TEXT = '<w:t xml:space="preserve">'
_BREAKS = {"\n": f"</w:t><w:br/>{_TEXT}", "\t": f"</w:t><w:tab/>{_TEXT}"}
_LEVELS = 9  # of lists, in Word
_LETTER, _STEP, _TEXT_WIDTH = 125, 425, 9026  # in twentieths of a point


class _List(NamedTuple):
    level: int
    start: int | None


def word_file(blocks: Sequence[Block]) -> bytes:
    body = _Body()
    context = {
        "body": "".join(body.write(blocks)),
        "links": body.links,
        "lists": body.lists,
        "indents": [_STEP * (level + 1) for level in range(_LEVELS)],
        "headings": [32, 28, 24, 22, 22, 22],  # in half points
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for name, template in _PARTS.items():
            part = render_to_string(f"conversations/word/{template}.xml", context)
            package.writestr(name, _NOT_IN_XML.sub("", part))
    return file.getvalue()


class _Body:
    """Gathers the links and the lists, which other parts of the file declare."""

    def __init__(self) -> None:
        self.links: list[str] = []
        self.lists: list[_List] = []

    def write(self, blocks: Sequence[Block], depth: int = 0, style: str = "") -> Iterator[str]:
        for block in blocks:
            match block:
                case Paragraph():
                    yield self._paragraph(block, style, depth)
                case Code(text):
                    yield self._paragraph(Paragraph([Span(text)]), "Code", depth)
                case Quote(inner):
                    yield from self.write(inner, depth + 1, "Quote")
                case Listing():
                    yield from self._list(block, depth)
                case Table():
                    yield self._table(block, depth)
                case Rule():
                    yield self._paragraph(Paragraph([]), "Rule", depth)

    def _list(self, listing: Listing, depth: int) -> Iterator[str]:
        level = min(depth, _LEVELS - 1)
        self.lists.append(_List(level, listing.start))
        marker = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{len(self.lists)}"/></w:numPr>'
        for item in listing.items:
            first, *rest = item or [Paragraph([])]
            if not isinstance(first, Paragraph):
                first, rest = Paragraph([]), item
            yield self._paragraph(first, "ListParagraph", depth + 1, marker)
            yield from self.write(rest, depth + 1)

    def _table(self, table: Table, depth: int) -> str:
        indent = _STEP * min(depth, _LEVELS)
        widths = _widths(table, _TEXT_WIDTH - indent)
        rows = [
            "<w:tr>"
            + "<w:trPr><w:tblHeader/></w:trPr>" * (place == 0)
            + "".join(
                f"<w:tc>{self._paragraph(cell, 'TableText' if place else 'TableHeading')}</w:tc>"
                for cell in row
            )
            + "</w:tr>"
            for place, row in enumerate(table.rows)
        ]
        return (
            '<w:tbl><w:tblPr><w:tblStyle w:val="TableGrid"/>'
            + "<w:bidiVisual/>" * is_right_to_left(table)
            + f'<w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblInd w:w="{indent}" w:type="dxa"/>'
            + "</w:tblPr><w:tblGrid>"
            + "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
            + f"</w:tblGrid>{''.join(rows)}</w:tbl>"
            + self._paragraph(Paragraph([]), "AfterTable")  # or Word joins it to a next one
        )

    def _paragraph(self, paragraph: Paragraph, style: str, depth: int = 0, marker: str = "") -> str:
        is_mirrored = style != "Code" and is_right_to_left(paragraph)
        style = f"Heading{paragraph.heading}" if paragraph.heading else style or "Normal"
        settings = f'<w:pStyle w:val="{style}"/>{marker}' + "<w:bidi/>" * is_mirrored
        if depth:
            hanging = _STEP if marker else 0
            settings += f'<w:ind w:left="{_STEP * min(depth, 15)}" w:hanging="{hanging}"/>'
        if side := paragraph.alignment:
            mirrored = {"left": "right", "right": "left"} if is_mirrored else {}
            settings += f'<w:jc w:val="{mirrored.get(side, side)}"/>'
        content = ""
        for link, linked in groupby(paragraph.spans, lambda span: span.link):
            runs = "".join(run for span in linked for run in _runs(span, is_mirrored))
            if link:
                self.links.append(link)
                runs = f'<w:hyperlink r:id="link{len(self.links)}">{runs}</w:hyperlink>'
            content += runs
        return f"<w:p><w:pPr>{settings}</w:pPr>{content}</w:p>"


def _runs(span: Span, is_mirrored: bool) -> Iterator[str]:
    """Word takes a run's direction from its settings, and not from its letters."""
    named = "Hyperlink" if span.link else "InlineCode" * ("code" in span.styles)
    settings = f'<w:rStyle w:val="{named}"/>' * bool(named)
    settings += "".join(xml for tag, xml in _STYLES.items() if tag in span.styles)
    against = "(L(?:[^R]*L)?)" if is_mirrored else "(R(?:[^L]*R)?)"
    start = 0
    for place, stretch in enumerate(re.split(against, directions_in(span.text))):
        if text := escape(span.text[start : start + len(stretch)], _BREAKS):
            direction = "<w:rtl/>" * (is_mirrored != place % 2)
            yield f"<w:r><w:rPr>{settings}{direction}</w:rPr>{_TEXT}{text}</w:t></w:r>"
        start += len(stretch)


def _widths(table: Table, room: int) -> list[int]:
    """Each column gets room for its longest word, and what is left goes by the length of text."""
    columns = [[cell.text for cell in column] for column in zip(*table.rows, strict=True)]
    words = [max(map(len, " ".join(column).split()), default=0) for column in columns]
    least = [_LETTER * (min(word, 20) + 2) for word in words]
    lengths = [min(max(map(len, column)), 60) + 1 for column in columns]
    spare = max(room - sum(least), 0)
    wanted = [a + spare * b // sum(lengths) for a, b in zip(least, lengths, strict=True)]
    return [room * each // sum(wanted) for each in wanted]
