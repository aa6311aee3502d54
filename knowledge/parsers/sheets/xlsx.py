"""Excel workbooks, read a row at a time."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import MAX_UNPACKED_BYTES, TRUE, attribute, stream_xml
from knowledge.parsers.hidden import DELETIONS, SHAPES, take_out
from knowledge.parsers.number_formats import BUILT_IN_FORMATS, show_number
from knowledge.parsers.office.drawings import drawing_blocks, is_hidden_shape
from knowledge.parsers.office.package import Package
from knowledge.parsers.office.word_styles import is_on
from knowledge.parsers.prose import with_address
from knowledge.parsers.rows import Row, check_cell_count
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.sheets.filters import Value
from knowledge.parsers.sheets.workbook import (
    MAX_COLUMNS,
    UNCALCULATED,
    Font,
    Merge,
    Sheet,
    hidden_sheet,
    is_blanked,
)
from knowledge.parsers.sheets.xlsx_filters import read_filter
from knowledge.parsers.types import Parsed, Section, Unreadable

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]{1,3})(\d+)(?::([A-Z]{1,3})(\d+))?")
_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"]+)"\s*,', re.IGNORECASE)


def parse(data: bytes) -> Parsed:
    package = Package(data)
    workbook = _Workbook(package)
    sections = workbook.sections()
    warning = UNCALCULATED if workbook.lacks_results else ""
    if warning and not workbook.hidden and not any(section.text for section in sections):
        raise Unreadable(warning)
    return Parsed(tuple(sections), package.title(), warning, tuple(workbook.hidden))


class _Rich(str):
    """Text whose runs have fonts of their own, which override the cell's."""

    __slots__ = ()


class _Workbook:
    def __init__(self, package: Package) -> None:
        self.lacks_results = False
        self.hidden = [DELETIONS] * bool(package.related(package.main, "revisionHeaders"))
        self._package = package
        self._root = package.xml(package.main)
        self._from_1904 = attribute(self._root, "workbookPr", "date1904") in TRUE
        # A program that cannot calculate saves 0 as each result, and asks Excel to do the sums.
        self._is_uncalculated = attribute(self._root, "calcPr", "fullCalcOnLoad") in TRUE
        styles = package.related_xml(package.main, "styles")
        self._formats, self._fonts = _formats(styles), _fonts(styles)
        self._blanking = {style for style, code in self._formats.items() if is_blanked(code, True)}
        self._strings = [
            _string(item)
            for part in package.related(package.main, "sharedStrings")
            for item in stream_xml(package.read(part, MAX_UNPACKED_BYTES), "si")
        ]
        self._cell_count = 0

    def sections(self) -> list[Section]:
        sections = []
        parts = self._package.targets(self._package.main)
        for entry in self._root.iterfind("sheets/sheet"):
            sheet = Sheet(entry.get("name", ""))
            if entry.get("state", "visible") != "visible":
                self.hidden.append(hidden_sheet(sheet.name))
            elif part := parts.get(entry.get("rid", "")):
                self._read(sheet, part)
                self.hidden += sheet.left_out()
                sections += [sheet.section(), Section(self._annotations(sheet, part), sheet.name)]
        return sections

    def _read(self, sheet: Sheet, part: str) -> None:
        unseen: dict[int, dict[int, Value]] = {}
        tables = map(self._package.xml, self._package.related(part, "table"))
        filters = [
            read_filter(e, _area(e)) for table in tables for e in table.findall("autoFilter")
        ]
        number = 0
        data = self._package.read(part, MAX_UNPACKED_BYTES)
        targets = self._package.targets(part)
        tags = ("row", "col", "mergeCell", "hyperlink", "autoFilter", "customSheetView")
        for element in stream_xml(data, *tags):
            if element.tag == "row":
                number = int(element.get("r", number + 1))
                if row := self._row(element, sheet):
                    sheet.rows[number] = row
                if _is_hidden(element, "ht"):
                    unseen[number] = {c: self._value(cell) for c, cell in _cells(element)}
            elif element.tag == "col" and _is_hidden(element, "width"):
                first, last = int(element.get("min", 1)), int(element.get("max", 1))
                sheet.hidden_columns.update(range(first, last + 1)[:MAX_COLUMNS])
            elif element.tag == "mergeCell" and (area := _area(element)):
                sheet.merges.append(area)
            elif element.tag == "hyperlink" and (area := _area(element)):
                # Streamed elements keep the namespaces of their attributes.
                link = next((v for name, v in element.items() if name.endswith("}id")), "")
                sheet.link(area, targets.get(link, ""))
            elif element.tag == "autoFilter":
                filters.append(read_filter(element, _area(element)))
            elif element.tag == "customSheetView" and element.find("autoFilter") is not None:
                filters.pop()  # that of a saved view, which is not the one that is shown
        sheet.hidden_rows = {
            number
            for number, row in unseen.items()
            if not any(each.hides(number, row) for each in filters)
        }

    def _row(self, element: Element, sheet: Sheet) -> Row:
        row = {}
        for column, cell in _cells(element):
            shown = self._text(cell)
            if text := " ".join(shown.split()):
                style = cell.get("s", "0")
                is_number = cell.get("t", "n") == "n"
                if style in self._blanking and is_blanked(self._formats[style], is_number):
                    sheet.blanked_cells += 1
                else:
                    if link := _LINK_FORMULA.match(cell.findtext("f", "")):
                        text = with_address(text, link[1])
                    font = self._fonts.get(style)
                    row[column] = font.show(text) if font and not isinstance(shown, _Rich) else text
        self._cell_count += len(row)
        check_cell_count(self._cell_count)
        return row

    def _value(self, cell: Element) -> Value:
        number = cell.findtext("v") if cell.get("t", "n") == "n" else None
        return Value(" ".join(self._text(cell).split()), float(number) if number else None)

    def _text(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if kind == "inlineStr":
            return next(map(_string, cell.findall("is")), "")
        if self._is_uncalculated and value == "0" and cell.find("f") is not None:
            self.lacks_results = True
            return ""
        if not value:
            self.lacks_results |= kind != "str" and cell.find("f") is not None
            return ""
        match kind:
            case "s":
                return self._strings[int(value)]
            case "b":
                return "TRUE" if value in TRUE else "FALSE"
            case "d":
                return value.removesuffix("Z").removesuffix("T00:00:00")
            case "n":
                code = self._formats.get(cell.get("s", "0"), "")
                return show_number(float(value), code, self._from_1904)
        return _unescape(value)

    def _annotations(self, sheet: Sheet, part: str) -> str:
        """The sheet's text boxes and the notes on its cells."""
        drawing = self._package.related_xml(part, "drawing")
        self.hidden += take_out(
            drawing,
            lambda each: SHAPES * (is_hidden_shape(each) or _is_under_hidden_cells(each, sheet)),
        )
        lines = [block.text for body in drawing.iter("txBody") for block in drawing_blocks(body)]
        for note in self._package.related_xml(part, "comments").iter("comment"):
            if (cell := _area(note)) and sheet.hides(cell.top, cell.left):
                self.hidden.append(f"notes on hidden cells in “{sheet.name}”")
            else:
                lines += (f"Note on {note.get('ref')}: {_string(e)}" for e in note.iter("text"))
        return "\n".join(lines)


def _cells(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row:
        letters = cell.get("r", "").rstrip("0123456789")
        column = _column(letters) if letters else column + 1
        if len(cell):
            yield column, cell


def _is_hidden(line: Element, size: str) -> bool:
    return line.get("hidden") in TRUE or not float(line.get(size) or 1)


def _is_under_hidden_cells(anchor: Element, sheet: Sheet) -> bool:
    """A shape shrinks with its cells, unless it is told not to."""
    if anchor.tag != "twoCellAnchor" or anchor.get("editAs", "twoCell") != "twoCell":
        return False
    edges = ("from/row", "to/row", "from/col", "to/col")
    return sheet.hides_shape(Merge._make(int(anchor.findtext(edge, "0")) + 1 for edge in edges))


def _area(element: Element) -> Merge | None:
    if not (found := _RANGE.fullmatch(element.get("ref", "").replace("$", ""))):
        return None
    left, top, right, bottom = found.groups()
    return Merge(int(top), int(bottom or top) + 1, _column(left), _column(right or left) + 1)


def _formats(styles: Element) -> dict[str, str]:
    codes = BUILT_IN_FORMATS | {
        int(code.get("numFmtId", 0)): code.get("formatCode", "")
        for code in styles.iterfind("numFmts/numFmt")
    }
    return {
        str(index): codes.get(int(style.get("numFmtId", 0)), "")
        for index, style in enumerate(styles.iterfind("cellXfs/xf"))
    }


def _fonts(styles: Element) -> dict[str, Font]:
    fonts = {
        str(index): Font(attribute(font, "name"), is_on(font, "b"), is_on(font, "strike"))
        for index, font in enumerate(styles.iterfind("fonts/font"))
    }
    return {
        str(index): fonts.get(style.get("fontId", "0"), Font())
        for index, style in enumerate(styles.iterfind("cellXfs/xf"))
    }


def _string(item: Element) -> str:
    # Japanese text also has its pronunciation, in elements that are not shown.
    runs = [_run(child) for child in item if child.tag in ("t", "r")]
    text = join_runs(runs)
    return text if item.find("r/rPr") is None else _Rich(text)


def _run(element: Element) -> str:
    text = _unescape("".join(each.text or "" for each in element.iter("t")))
    if element.tag == "t":
        return text
    is_raised = attribute(element, "rPr/vertAlign") == "superscript"
    return run(text, attribute(element, "rPr/rFont"), is_on(element, "rPr/strike"), is_raised)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=2**14)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
