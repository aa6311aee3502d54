"""Workbooks from before Excel 2007."""

import io

import xlrd

from knowledge.parsers.number_formats import BUILT_IN_FORMATS, show_number
from knowledge.parsers.rows import to_row
from knowledge.parsers.sheets.workbook import Merge, sheet_section
from knowledge.parsers.types import Parsed, protected


def parse(data: bytes) -> Parsed:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise protected() from None
        raise
    sections = []
    for sheet in book.sheets():
        rows = (to_row(_text(cell, book) for cell in cells) for cells in sheet.get_rows())
        filled = {number: row for number, row in enumerate(rows) if row}
        sections.append(sheet_section(sheet.name, filled, map(Merge._make, sheet.merged_cells)))
    return Parsed(tuple(sections))


def _text(cell: xlrd.sheet.Cell, book: xlrd.Book) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            key = book.xf_list[cell.xf_index].format_key
            code = book.format_map[key].format_str if key in book.format_map else ""
            if not code or key in (14, 22):  # These two follow the reader's country.
                code = BUILT_IN_FORMATS.get(key, "")
            return show_number(float(cell.value), code, bool(book.datemode))
        case xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        case xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, ""))
    return str(cell.value)
