"""Word files from before 2007.

office-oxide knows neither fonts of signs nor hiding by a style, so a copy is mended for it first.
"""

import io
from collections.abc import Iterator
from dataclasses import replace

from olefile import OleFileIO

from knowledge.parsers.office import legacy
from knowledge.parsers.office.doc_formatting import Formatting, Settings, number
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.symbols import UNKNOWN, in_font, is_symbol_font
from knowledge.parsers.types import Parsed, protected, save_as

_WORD_97 = 0xC0
_IS_LOCKED, _USES_TABLE_1 = 0x100, 0x200
_FONT, _SYMBOL = 0x4A4F, 0x6A09
_MARGINS = [
    f"{pages}{part}" for pages in ("", "first_page_", "even_page_") for part in ("header", "footer")
]
# Such a file can also keep earlier versions of its text, which nothing here can find.
_UNCHECKED = "whatever an old Word file hides or has deleted"


def parse(data: bytes) -> Parsed:
    data, stand_ins = _mended(data)
    reader = legacy.Reader(data, "doc", stand_ins)
    body = [block for part in reader.sections for block in reader.blocks(part["elements"])]
    margins = dict.fromkeys(
        Block(block.text)
        for part in reader.sections
        for margin in filter(None, map(part.get, _MARGINS))
        for block in reader.blocks(margin["content"])
        if any(map(str.isalpha, block.text))
    )
    parsed = reader.parsed(to_sections(body) + to_sections(margins))
    return replace(parsed, hidden=(*parsed.hidden, _UNCHECKED))


def _mended(data: bytes) -> tuple[bytes, dict[int, str]]:
    """Also returns what the stand-ins mean that were put where a sign has only one byte."""
    file = io.BytesIO(data)
    with OleFileIO(file, write_mode=True) as streams:
        document = streams.openstream("WordDocument").read()
        flags = number(document, 10)
        if flags & _IS_LOCKED:
            raise protected()
        if number(document, 2) < _WORD_97:
            raise save_as("a Word file from before 1997", ".docx")
        table = streams.openstream("1Table" if flags & _USES_TABLE_1 else "0Table").read()
        mended, stand_ins = mend_text(document, Formatting(document, table))
        streams.write_stream("WordDocument", mended)
        return file.getvalue(), stand_ins


def mend_text(document: bytes, formatting: Formatting) -> tuple[bytes, dict[int, str]]:
    pieces = list(formatting.pieces())
    used = {number(document, at, piece.step) for piece in pieces for at in piece}
    spare = [code for code in range(0xC0, 0x100) if code not in used]
    codes = {" ": 0x20, UNKNOWN: spare.pop() if spare else ord("?")}
    mended = bytearray(document)
    for at, width, sign in _changes(document, formatting, pieces):
        if width == 1 and sign not in codes and spare:
            codes[sign] = spare.pop()
        code = codes.get(sign, codes[UNKNOWN]) if width == 1 else ord(sign)
        mended[at : at + width] = (code if code < 2**16 else ord(UNKNOWN)).to_bytes(width, "little")
    return bytes(mended), {code: sign for sign, code in codes.items() if code >= 0xC0}


def _changes(
    document: bytes, formatting: Formatting, pieces: list[range]
) -> Iterator[tuple[int, int, str]]:
    for span, settings, is_hidden in formatting.runs():
        font = _font(settings, formatting)
        if not (is_hidden or _SYMBOL in settings or is_symbol_font(font)):
            continue
        for piece in pieces:
            for at in range(max(span.start, piece.start), min(span.stop, piece.stop), piece.step):
                code = number(document, at, piece.step)
                if code > 0x20:  # The lower codes mark paragraphs, cells and fields.
                    code = number(settings[_SYMBOL], 2) if _SYMBOL in settings else code
                    yield at, piece.step, " " if is_hidden else in_font(chr(code), font)


def _font(settings: Settings, formatting: Formatting) -> str:
    chosen = settings.get(_SYMBOL) or settings.get(_FONT)
    return formatting.fonts.get(number(chosen), "") if chosen else ""
