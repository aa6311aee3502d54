"""PowerPoint: each slide is a page, under its title, followed by its speaker notes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import FALSE, TRUE, attribute
from knowledge.parsers.hidden import COMMENTS, SHAPES, take_out
from knowledge.parsers.office.drawings import drawing_blocks, graphic_blocks, is_hidden_shape
from knowledge.parsers.office.package import Package
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.types import Parsed, Section

_TITLES = ("title", "ctrTitle")
_REPEATED_ON_EVERY_SLIDE = ("sldNum", "dt", "ftr", "hdr")


def parse(data: bytes) -> Parsed:
    package = Package(data)
    parts = package.targets(package.main)
    title = package.title()
    sections: list[Section] = []
    hidden = []
    for page, entry in enumerate(package.xml(package.main).iterfind("sldIdLst/sldId"), 1):
        part = parts[entry.attrib["rid"]]
        slide = package.xml(part)
        if slide.get("show") in FALSE:
            hidden.append(f"hidden slide {page}")
            continue
        hidden += take_out(slide, lambda element: SHAPES * is_hidden_shape(element))
        hidden += [COMMENTS] * bool(package.related(part, "comments"))
        blocks = list(_slide(package, part, slide))
        if page == 1 and not title and blocks and blocks[0].level:
            title = blocks[0].text
        sections += to_sections(Block(block.text, block.level, page) for block in blocks)
    return Parsed(tuple(sections), title, hidden=tuple(hidden))


def _slide(package: Package, part: str, slide: Element) -> Iterator[Block]:
    targets = package.targets(part)
    shapes = list(_shapes(slide.iterfind("cSld/spTree/*")))
    titles = [shape for shape in shapes if _role(shape) in _TITLES]
    words = " ".join(block.text for title in titles for block in drawing_blocks(title)).split()
    yield Block(" ".join(words), level=1)
    for shape in shapes:
        if _role(shape) in (*_TITLES, *_REPEATED_ON_EVERY_SLIDE):
            continue
        if (table := shape.find("graphic/graphicData/tbl")) is not None:
            yield from _table(table, targets)
        elif (graphic := shape.find("graphic/graphicData")) is not None:
            yield from graphic_blocks(graphic, package, targets)
        else:
            yield from drawing_blocks(shape, targets)
    for shape in package.related_xml(part, "notesSlide").iter("sp"):
        if _role(shape) not in _REPEATED_ON_EVERY_SLIDE:
            yield from (Block(f"Speaker notes: {block.text}") for block in drawing_blocks(shape))


def _shapes(elements: Iterator[Element]) -> Iterator[Element]:
    for element in elements:
        if element.tag == "grpSp":
            yield from _shapes(iter(element))
        elif element.tag == "AlternateContent":
            yield from _shapes(element.iterfind("Choice[1]/*"))
        else:
            yield element


def _role(shape: Element) -> str:
    return attribute(shape, "*/nvPr/ph", "type")


def _table(table: Element, targets: dict[str, str]) -> list[Block]:
    has_header = attribute(table, "tblPr", "firstRow") in TRUE
    rows = [
        [
            Cell(
                drawing_blocks(cell, targets),
                columns=int(cell.get("gridSpan", 1)),
                rows=int(cell.get("rowSpan", 1)),
                stands_out=has_header and index == 0,
            )
            for cell in row.iterfind("tc")
            if cell.get("hMerge") not in TRUE and cell.get("vMerge") not in TRUE
        ]
        for index, row in enumerate(table.iterfind("tr"))
    ]
    return table_blocks(rows)
