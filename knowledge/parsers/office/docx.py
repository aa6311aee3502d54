"""Word: the text as it reads once every tracked change is accepted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import attribute
from knowledge.parsers.hidden import COMMENTS, has_content
from knowledge.parsers.office.drawings import graphic_blocks
from knowledge.parsers.office.equations import equation_text
from knowledge.parsers.office.package import Package
from knowledge.parsers.office.word_hidden import take_out_hidden
from knowledge.parsers.office.word_styles import Numbering, Styles, is_on
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.parts import Parts
from knowledge.parsers.prose import field_address, with_address
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.symbols import in_font
from knowledge.parsers.tables import Cell, table_blocks
from knowledge.parsers.types import Parsed, Unreadable

_UNSEEN = {"pPr", "rPr", "sdtPr", "tblPr", "sectPr", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_STRIKES = ("strike", "dstrike")
_LONGEST_BOLD_HEADING = 80
_EMBEDDED_FILES = "Embedded objects, such as old equations or other files, were not read."


def parse(data: bytes) -> Parsed:
    package = Package(data)
    body = package.xml(package.main)
    reader = _Reader(package, body)
    sections = to_sections(reader.part_blocks(package.main, body))
    margins = dict.fromkeys(
        Block(block.text)
        for kind in ("header", "footer")
        for part in package.related(package.main, kind)
        for block in reader.part_blocks(part, package.xml(part))
        if any(map(str.isalpha, block.text))
    )
    if body.find(".//OLEObject") is not None:
        reader.parts.warnings.append(_EMBEDDED_FILES)
    warning = reader.parts.warning()
    if warning and not (sections or margins or reader.hidden):
        raise Unreadable(f"{warning} Save the file as PDF.")
    if has_content(package.related_xml(package.main, "comments")):
        reader.hidden.append(COMMENTS)
    title = reader.title or package.title()
    return Parsed(sections + to_sections(margins), title, warning, tuple(reader.hidden))


@dataclass
class _Field:
    instruction: str = ""
    shows_result: bool = False
    result: list[str] = field(default_factory=list)


class _Reader:
    def __init__(self, package: Package, body: Element) -> None:
        self.title = ""
        self.parts = Parts()
        self.hidden = self.parts.hidden
        self._within = body  # the paragraph that is being read
        self._package = package
        self._styles = Styles(package.related_xml(package.main, "styles"))
        self._numbering = Numbering(package.related_xml(package.main, "numbering"))
        self._targets: dict[str, str] = {}
        self._fields: list[_Field] = []
        self._note_count = 0
        self._notes = {
            (f"{kind}Reference", note.get("id")): (part, note)
            for kind in ("footnote", "endnote")
            for part in package.related(package.main, f"{kind}s")
            for note in package.xml(part)
        }
        # People who use no heading styles set their headings in bold.
        self._bold_is_heading = not any(map(self._styles.heading_level, body.iter("p")))

    def part_blocks(self, part: str, root: Element) -> list[Block]:
        self.hidden += take_out_hidden(root, self._styles)
        outer = self._targets, self._fields
        self._targets, self._fields = self._package.targets(part), []
        blocks = list(self._blocks(root, is_body=part == self._package.main))
        self._targets, self._fields = outer
        return blocks

    def _blocks(self, parent: Element, is_body: bool = False) -> Iterator[Block]:
        for element in _find(parent, "p", "tbl", "altChunk"):
            if element.tag == "p":
                yield from self._paragraph(element, is_body)
            elif element.tag == "altChunk":
                yield from self._inserted(self._targets.get(element.get("rid", ""), ""))
            else:
                yield from table_blocks([self._cells(row) for row in _find(element, "tr")])

    def _inserted(self, part: str) -> Iterator[Block]:
        """A whole file that a program put in, for Word to convert when it next opens this one."""
        name = re.sub(r"\.mht(ml)?$", ".eml", PurePath(part).name)
        try:
            for section in self.parts.read(name, self._package.read(part)):
                yield from (Block(section.heading, level=9), Block(section.text))
        except Unreadable as cause:
            self.parts.note_unread("Text that was inserted from another file", cause)

    def _cells(self, row: Element) -> list[Cell]:
        cells = [Cell(columns=int(skip)) for skip in [attribute(row, "trPr/gridBefore")] if skip]
        for cell in _find(row, "tc"):
            merge = cell.find("tcPr/vMerge")
            cells.append(
                Cell(
                    list(self._blocks(cell)),
                    columns=int(attribute(cell, "tcPr/gridSpan") or 1),
                    stands_out=is_on(row, "trPr/tblHeader") or _is_bold(cell),
                    continues_above=merge is not None and merge.get("val") != "restart",
                )
            )
        return cells

    def _paragraph(self, paragraph: Element, is_body: bool) -> Iterator[Block]:
        asides: list[Block] = []
        outer, self._within = self._within, paragraph
        text = self._text(paragraph, asides).strip()
        self._within = outer
        style = self._styles.name(paragraph)
        if text and not style.startswith("toc "):
            if style == "title" and not self.title:
                self.title = text
            level = self._styles.heading_level(paragraph)
            if is_body and self._bold_is_heading and style != "title":
                is_short = len(text) <= _LONGEST_BOLD_HEADING and text[-1] not in ".,;!"
                level = int(is_short and _is_bold(paragraph))
            list_id = self._styles.setting(paragraph, "numPr/numId")
            depth = int(self._styles.setting(paragraph, "numPr/ilvl") or 0)
            marker = self._numbering.next_marker(list_id, depth)
            yield Block(f"{marker} {text}".lstrip(), level, is_item=bool(marker))
        yield from asides

    def _text(self, parent: Element, asides: list[Block]) -> str:
        """Notes, text boxes and charts are added to `asides`, to follow the paragraph."""
        return join_runs([self._inline(element, asides) for element in _visible(parent)])

    def _inline(self, element: Element, asides: list[Block]) -> str:
        match element.tag:
            case "t":
                return self._shown(element.text or "")
            case "r":
                return self._run(element, asides)
            case "sym":
                sign = chr(int(element.get("char", "20"), 16))
                return self._shown(in_font(sign, element.get("font", "")))
            case "hyperlink":
                address = self._targets.get(element.get("rid", ""), "")
                return with_address(self._text(element, asides), address)
            case "fldSimple":
                address = field_address(element.get("instr", ""))
                return with_address(self._text(element, asides), address)
            case "fldChar":
                return self._field_mark(element)
            case "instrText" if self._fields:
                self._fields[-1].instruction += element.text or ""
            case "footnoteReference" | "endnoteReference":
                return self._note(element, asides)
            case "txbxContent":
                asides += self._blocks(element)
            case "graphicData":
                asides += graphic_blocks(element, self._package, self._targets)
                self._text(element, asides)
            case "oMath":
                return self._shown(equation_text(element))
            case "oMathPara":
                return "\n".join(self._inline(line, asides) for line in _find(element, "oMath"))
            case _:
                return _CHARACTERS.get(element.tag) or self._text(element, asides)
        return ""

    def _run(self, element: Element, asides: list[Block]) -> str:
        def setting(tag: str, name: str = "val") -> str:
            return attribute(self._styles.deciding(element, self._within, tag), f"rPr/{tag}", name)

        text = self._text(element, asides)
        return run(
            text,
            font=setting("rFonts", "ascii") if element.find("t") is not None else "",
            is_struck=any(self._styles.has(element, self._within, line) for line in _STRIKES),
            is_raised=setting("vertAlign") == "superscript",
        )

    def _shown(self, text: str) -> str:
        if not self._fields:
            return text
        self._fields[-1].result.append(text)
        return text if all(one.shows_result for one in self._fields) else ""

    def _field_mark(self, mark: Element) -> str:
        kind = mark.get("fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
            if (box := mark.find("ffData/checkBox")) is not None:
                state = "default" if box.find("checked") is None else "checked"
                return "☒" if is_on(box, state) else "☐"
            choices = [entry.get("val", "") for entry in mark.iterfind("ffData/ddList/listEntry")]
            return "".join(choices[int(attribute(mark, "ffData/ddList/result") or 0) :][:1])
        if kind == "separate" and self._fields:
            self._fields[-1].shows_result = True
        elif self._fields:
            ended = self._fields.pop()
            text = "".join(ended.result).rstrip()
            return with_address(text, field_address(ended.instruction)).removeprefix(text)
        return ""

    def _note(self, reference: Element, asides: list[Block]) -> str:
        note = self._notes.pop((reference.tag, reference.get("id")), None)
        if not note:
            return ""
        self._note_count += 1
        mark = f"[{self._note_count}]"
        asides.append(Block(" ".join([mark, *(block.text for block in self.part_blocks(*note))])))
        return mark


def _visible(parent: Element) -> Iterator[Element]:
    # Alternatives hold the same content, once for new programs and once for old ones.
    for child in parent[:1] if parent.tag == "AlternateContent" else parent:
        is_prompt = child.tag == "sdt" and is_on(child, "sdtPr/showingPlcHdr")
        if not (child.tag in _UNSEEN or is_prompt):
            yield child


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """Looks through wrappers, such as content controls and tracked insertions."""
    for child in _visible(parent):
        if child.tag in tags:
            yield child
        else:
            yield from _find(child, *tags)


def _is_bold(element: Element) -> bool:
    runs = [each for each in _find(element, "r") if each.findtext("t", "").strip()]
    return bool(runs) and all(is_on(each, "rPr/b") for each in runs)
