"""Excel workbooks, read a row at a time."""

import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import MAX_UNPACKED_BYTES, attribute, stream_xml
from knowledge.parsers.number_formats import BUILT_IN_FORMATS, show_number
from knowledge.parsers.office.drawings import drawing_blocks
from knowledge.parsers.office.package import Package
from knowledge.parsers.rows import Row, check_cell_count
from knowledge.parsers.sheets.workbook import Merge, sheet_section
from knowledge.parsers.types import Parsed, Section, Unreadable

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)")
_UNCALCULATED = (
    "Some formulas have no saved result and were not read. "
    "Open the file in a spreadsheet program, save it and add it again."
)


def parse(data: bytes) -> Parsed:
    package = Package(data)
    workbook = _Workbook(package)
    sections = workbook.sections()
    warning = _UNCALCULATED if workbook.lacks_results else ""
    if warning and not any(section.text for section in sections):
        raise Unreadable(warning)
    return Parsed(tuple(sections), package.title(), warning)


class _Workbook:
    def __init__(self, package: Package) -> None:
        self.lacks_results = False
        self._package = package
        self._root = package.xml(package.main)
        self._from_1904 = attribute(self._root, "workbookPr", "date1904") in ("1", "true")
        self._formats = _formats(package.related_xml(package.main, "styles"))
        self._strings = [
            _string(item)
            for part in package.related(package.main, "sharedStrings")
            for item in stream_xml(package.read(part, MAX_UNPACKED_BYTES), "si")
        ]
        self._cell_count = 0

    def sections(self) -> list[Section]:
        sections = []
        parts = self._package.targets(self._package.main)
        for sheet in self._root.iterfind("sheets/sheet"):
            if part := parts.get(sheet.get("rid", "")):
                name = sheet.get("name", "")
                sections += [self._sheet(name, part), Section(self._annotations(part), name)]
        return sections

    def _sheet(self, name: str, part: str) -> Section:
        rows: dict[int, Row] = {}
        merges = []
        number = 0
        data = self._package.read(part, MAX_UNPACKED_BYTES)
        for element in stream_xml(data, "row", "mergeCell"):
            if element.tag == "row":
                number = int(element.get("r", number + 1))
                if row := self._row(element):
                    rows[number] = row
            elif found := _RANGE.fullmatch(element.get("ref", "")):
                left, top, right, bottom = found.groups()
                merges.append(Merge(int(top), int(bottom) + 1, _column(left), _column(right) + 1))
        return sheet_section(name, rows, merges)

    def _row(self, element: Element) -> Row:
        row = {}
        column = 0
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = _column(letters) if letters else column + 1
            if len(cell) and (text := " ".join(self._text(cell).split())):
                row[column] = text
        self._cell_count += len(row)
        check_cell_count(self._cell_count)
        return row

    def _text(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if kind == "inlineStr":
            return "".join(map(_string, cell.findall("is")))
        if not value:
            self.lacks_results |= kind != "str" and cell.find("f") is not None
            return ""
        match kind:
            case "s":
                return self._strings[int(value)]
            case "b":
                return "TRUE" if value in ("1", "true") else "FALSE"
            case "d":
                return value.removesuffix("Z").removesuffix("T00:00:00")
            case "n":
                code = self._formats.get(cell.get("s", "0"), "")
                return show_number(float(value), code, self._from_1904)
        return _unescape(value)

    def _annotations(self, part: str) -> str:
        """The sheet's text boxes and the notes on its cells."""
        drawing = self._package.related_xml(part, "drawing")
        lines = [block.text for body in drawing.iter("txBody") for block in drawing_blocks(body)]
        for note in self._package.related_xml(part, "comments").iter("comment"):
            lines += (f"Note on {note.get('ref')}: {_string(text)}" for text in note.iter("text"))
        return "\n".join(lines)


def _formats(styles: Element) -> dict[str, str]:
    codes = BUILT_IN_FORMATS | {
        int(code.get("numFmtId", 0)): code.get("formatCode", "")
        for code in styles.iterfind("numFmts/numFmt")
    }
    return {
        str(index): codes.get(int(style.get("numFmtId", 0)), "")
        for index, style in enumerate(styles.iterfind("cellXfs/xf"))
    }


def _string(item: Element) -> str:
    # Japanese text also has its pronunciation, in elements that are not shown.
    runs = (text for child in item if child.tag in ("t", "r") for text in child.iter("t"))
    return _unescape("".join(run.text or "" for run in runs))


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=2**14)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
