"""OpenDocument spreadsheets, which store each cell as it is shown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from knowledge.parsers.odt import inline_text, open_document
from knowledge.parsers.rows import Row, check_cell_count
from knowledge.parsers.sheets.workbook import Merge, sheet_section
from knowledge.parsers.types import Parsed


def parse(data: bytes) -> Parsed:
    content, _, title = open_document(data)
    sections = []
    cell_count = 0
    for sheet in content.iterfind("body/spreadsheet/table"):
        rows: dict[int, Row] = {}
        merges = []
        top = 0
        for element in sheet.iter("table-row"):
            repeats = int(element.get("number-rows-repeated", 1))
            row: Row = {}
            for columns, text, cell in _filled_cells(element):
                cell_count += len(columns) * repeats
                check_cell_count(cell_count)
                row |= dict.fromkeys(columns, text)
                height = int(cell.get("number-rows-spanned", 1))
                width = int(cell.get("number-columns-spanned", 1))
                if height * width > 1:
                    merges.append(Merge(top, top + height, columns[0], columns[0] + width))
            if row:
                rows |= dict.fromkeys(range(top, top + repeats), row)
            top += repeats
        sections.append(sheet_section(sheet.get("name", ""), rows, merges))
    return Parsed(tuple(sections), title)


def _filled_cells(row: Element) -> Iterator[tuple[range, str, Element]]:
    columns = range(0)
    for cell in row:
        columns = range(columns.stop, columns.stop + int(cell.get("number-columns-repeated", 1)))
        shown = " ".join(" ".join(map(inline_text, cell.findall("p"))).split())
        if text := shown or cell.get("value") or cell.get("date-value"):
            yield columns, text, cell
