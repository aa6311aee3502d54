"""Workbooks from before Excel 2007."""

import io
import struct
from collections.abc import Iterator

import xlrd

from knowledge.parsers.hidden import COMMENTS, DELETIONS
from knowledge.parsers.number_formats import BUILT_IN_FORMATS, show_number
from knowledge.parsers.rows import to_row
from knowledge.parsers.sheets import filters
from knowledge.parsers.sheets.workbook import Font, Merge, Sheet, hidden_sheet, is_blanked
from knowledge.parsers.sheets.xls_records import records, text_boxes
from knowledge.parsers.sniffing import streams_in
from knowledge.parsers.types import Parsed, Section, protected

_NUMBERS = (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE)
_FILTER_RECORD = 0x9E


def parse(data: bytes) -> Parsed:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,  # keeps the records, among which xlrd passes over the filters
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise protected() from None
        raise
    sections, hidden = [], [DELETIONS] * ("revision log" in streams_in(data))
    for stored in book.sheets():
        if stored.visibility:
            hidden.append(hidden_sheet(stored.name))
            continue
        sheet = _sheet(stored, book)
        hidden += sheet.left_out() + [COMMENTS] * bool(stored.cell_note_map)
        boxes = "\n".join(text_boxes(book, stored.number, sheet, hidden))
        sections += [sheet.section(), Section(boxes, sheet.name)]
    return Parsed(tuple(sections), hidden=tuple(hidden))


def _sheet(stored: xlrd.sheet.Sheet, book: xlrd.Book) -> Sheet:
    sheet = Sheet(stored.name, merges=list(map(Merge._make, stored.merged_cells)))
    sheet.hidden_columns = {
        n for n, its in stored.colinfo_map.items() if its.hidden or not its.width
    }
    active = list(_filters(stored, book))
    for number, cells in enumerate(stored.get_rows()):
        values = [_value(cell, book) for cell in cells]
        blanked = [
            bool(value.text) and is_blanked(_format(cell, book), cell.ctype in _NUMBERS)
            for cell, value in zip(cells, values, strict=True)
        ]
        sheet.blanked_cells += sum(blanked)
        if row := to_row("" if blanked[i] else value.text for i, value in enumerate(values)):
            sheet.rows[number] = {at: _font(cells[at], book).show(text) for at, text in row.items()}
    for number, settings in stored.rowinfo_map.items():
        if settings.hidden or not settings.height:
            cells = stored.row(number) if number < stored.nrows else []
            unseen = {at: _value(cell, book) for at, cell in enumerate(cells)}
            if not any(each.hides(number, unseen) for each in active):
                sheet.hidden_rows.add(number)
    for link in stored.hyperlink_list:
        if link.type == "url":
            sheet.link(Merge(link.frowx, link.lrowx, link.fcolx, link.lcolx), link.url_or_path)
    return sheet


def _font(cell: xlrd.sheet.Cell, book: xlrd.Book) -> Font:
    index = book.xf_list[cell.xf_index].font_index
    if index >= len(book.font_list):
        return Font()
    font = book.font_list[index]
    return Font(font.name, font.weight >= 700, bool(font.struck_out))


def _value(cell: xlrd.sheet.Cell, book: xlrd.Book) -> filters.Value:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            number = float(cell.value)
            text = show_number(number, _format(cell, book), bool(book.datemode))
            return filters.Value(text, number)
        case xlrd.XL_CELL_BOOLEAN:
            return filters.Value("TRUE" if cell.value else "FALSE")
        case xlrd.XL_CELL_ERROR:
            return filters.Value(str(xlrd.error_text_from_code.get(cell.value, "")))
    return filters.Value(str(cell.value).strip())


def _format(cell: xlrd.sheet.Cell, book: xlrd.Book) -> str:
    key = book.xf_list[cell.xf_index].format_key
    code = book.format_map[key].format_str if key in book.format_map else ""
    # These two follow the reader's country.
    return code if code and key not in (14, 22) else BUILT_IN_FORMATS.get(key, "")


def _filters(stored: xlrd.sheet.Sheet, book: xlrd.Book) -> Iterator[filters.Filter]:
    name = book.name_and_scope_map.get(("_filterdatabase", stored.number))
    if name and name.result and name.result.kind == xlrd.oREF and name.result.value:
        area = name.result.value[0]
        tests = {
            area.colxlo + int.from_bytes(record[:2], "little"): _test(record, book)
            for kind, record in records(book, stored.number)
            if kind == _FILTER_RECORD
        }
        yield filters.Filter(range(area.rowxlo + 1, area.rowxhi), tests)


def _test(record: bytes, book: xlrd.Book) -> filters.Test:
    """Flags, then two comparisons of ten bytes each, and then the strings that those name."""
    tests, text_at, names = [], 24, dict(enumerate(filters.COMPARISONS, 1))
    for at in (4, 14):
        kind, name = record[at], names.get(record[at + 1], "equal")
        if kind == 2:
            operand = str(xlrd.sheet.unpack_RK(record[at + 2 : at + 6]))
        elif kind == 4:
            operand = str(struct.unpack_from("<d", record, at + 2)[0])
        elif kind == 6 and book.biff_version >= 80:
            operand, text_at = xlrd.biffh.unpack_unicode_update_pos(
                record, text_at, known_len=record[at + 6]
            )
        elif kind in (12, 14):
            name, operand = "equal" if kind == 12 else "notEqual", ""
        else:
            continue
        tests.append(filters.comparing(name, operand))
    return filters.joined(tests, needs_all=not record[2] & 3) if tests else filters.unknown
