"""What xlrd passes over in an old workbook: its raw records, and the text boxes among them."""

import re
import struct
from collections.abc import Iterator

import xlrd

from knowledge.parsers.hidden import SHAPES
from knowledge.parsers.sheets.workbook import Merge, Sheet

_START, _END, _MORE = 0x809, 0x0A, 0x3C
_DRAWING, _OBJECT, _TEXT = 0xEC, 0x5D, 0x1B6
_NOTE = 0x19
_SHAPE_FLAGS = re.compile(rb"\xbf\x03(.).(.)", re.DOTALL)  # their values, and which are in use
_ANCHOR = re.compile(rb"\0\0\x10\xf0\x12\0\0\0(.{18})", re.DOTALL)
_KEEPS_SIZE = 2


def records(book: xlrd.Book, sheet: int) -> Iterator[tuple[int, bytes]]:
    at, depth = book._sh_abs_posn[sheet], 0
    while True:
        kind, length = struct.unpack_from("<HH", book.mem, at)
        at += 4 + length
        # A chart has a start and an end of its own. Before Excel 5, starts had other numbers.
        depth += (kind == _START) - (kind == _END)
        if kind == _END and depth <= 0:
            return
        yield kind, book.mem[at - length : at]


def text_boxes(book: xlrd.Book, number: int, sheet: Sheet, hidden: list[str]) -> Iterator[str]:
    """Adds to `hidden` what it leaves out."""
    if book.biff_version < 80:
        return
    drawing, text, length, is_note, is_hidden = b"", b"", 0, False, False
    is_outermost_hidden = False
    for kind, record in records(book, number):
        if kind == _MORE and len(text) < length:
            text += record[1:] if record[0] & 1 else record[1:].decode("latin-1").encode("utf-16le")
            if len(text) >= length and is_hidden:
                hidden.append(SHAPES)
            elif len(text) >= length:
                yield text[:length].decode("utf-16le", "replace")
        elif kind in (_DRAWING, _MORE):
            drawing = record
        elif kind == _OBJECT:
            is_note = record[4] == _NOTE
            is_hidden = any(on[0] & used[0] & 2 for on, used in _SHAPE_FLAGS.findall(drawing))
            # The shapes of a group follow it, and have no anchor on the sheet.
            if anchor := _ANCHOR.search(drawing):
                is_outermost_hidden = is_hidden or _is_under_hidden_cells(anchor[1], sheet)
            is_hidden |= is_outermost_hidden
        elif kind == _TEXT and not is_note:
            text, length = b"", 2 * int.from_bytes(record[10:12], "little")


def _is_under_hidden_cells(anchor: bytes, sheet: Sheet) -> bool:
    flags, left, top, right, bottom = struct.unpack("<HH2xH2xH2xH2x", anchor)
    return not flags & _KEEPS_SIZE and sheet.hides_shape(Merge(top, bottom, left, right))
