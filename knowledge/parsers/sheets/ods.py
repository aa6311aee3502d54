"""OpenDocument spreadsheets, which store each cell as it is shown."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from knowledge.parsers.odt import bold_styles, inline_text, open_document
from knowledge.parsers.rows import Bold, Row, check_cell_count
from knowledge.parsers.sheets.workbook import MAX_COLUMNS, UNCALCULATED, Merge, Sheet, hidden_sheet
from knowledge.parsers.types import Parsed


def parse(data: bytes) -> Parsed:
    content, styles, title, hidden = open_document(data)
    hiding_styles = {
        style.get("name")
        for root in (content, styles)
        for style in root.iter("style")
        if style.find("table-properties[@display='false']") is not None
    }
    bold = bold_styles(content, styles)
    sections = []
    cell_count = 0
    for table in content.iterfind("body/spreadsheet/table"):
        sheet = Sheet(table.get("name", ""))
        if table.get("style-name") in hiding_styles or table.get("display") == "false":
            hidden.append(hidden_sheet(sheet.name))
            continue
        for columns, element in _repeated(table.iter("table-column"), "columns"):
            if element.get("visibility") == "collapse":
                sheet.hidden_columns.update(columns[:MAX_COLUMNS])
        for numbers, element in _repeated(table.iter("table-row"), "rows"):
            row: Row = {}
            for columns, text, cell in _filled_cells(element, sheet):
                cell_count += len(columns) * len(numbers)
                check_cell_count(cell_count)
                row |= dict.fromkeys(
                    columns, Bold(text) if cell.get("style-name") in bold else text
                )
                top, left = numbers.start, columns.start
                height = int(cell.get("number-rows-spanned", 1))
                width = int(cell.get("number-columns-spanned", 1))
                if height * width > 1:
                    sheet.merges.append(Merge(top, top + height, left, left + width))
            if row:
                sheet.rows |= dict.fromkeys(numbers, row)
                if element.get("visibility") == "collapse":  # a filter's rows say "filter"
                    sheet.hidden_rows.update(numbers)
        hidden += sheet.left_out()
        sections.append(sheet.section())
    formulas = content.iterfind(".//table-cell[@formula]")
    lacks_results = any(not len(cell) and "value-type" not in cell.attrib for cell in formulas)
    return Parsed(tuple(sections), title, UNCALCULATED * lacks_results, tuple(hidden))


def _repeated(elements: Iterable[Element], kind: str) -> Iterator[tuple[range, Element]]:
    places = range(0)
    for element in elements:
        places = range(places.stop, places.stop + int(element.get(f"number-{kind}-repeated", 1)))
        yield places, element


def _filled_cells(row: Element, sheet: Sheet) -> Iterator[tuple[range, str, Element]]:
    for columns, cell in _repeated(row, "columns"):
        lines = cell.findall("p")
        value = cell.get("value") or cell.get("date-value") or cell.get("string-value")
        if text := " ".join(" ".join(map(inline_text, lines)).split()) if lines else value:
            yield columns, text, cell
        elif value and value != "0":  # many sheets show no zeros
            sheet.blanked_cells += len(columns)
