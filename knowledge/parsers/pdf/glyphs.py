"""Reads each character of a page from pdfium, with its place and its font."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge.parsers.pdf.hidden import Cover

# The weight that pdfium reports is often a guess from stem widths, so the name decides.
_BOLD_NAME = re.compile(rb"bold|black|heavy|demi|-medi\b|cmbx|sfbx|-bd\b|-w[6-9]", re.IGNORECASE)
_LIGATURES_AND_RADICALS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]")
_REPLACEMENTS = {
    "\x02": "-",  # How pdfium marks a hyphen at the end of a line.
    "\ufffe": "-",
    "\uf0b7": "•",  # Word's bullets, from the Symbol and Wingdings fonts.
    "\uf0a7": "•",
    "\uf0d8": "•",
}


Box = tuple[float, float, float, float]  # left, bottom, right, top


class Style(NamedTuple):
    size: float
    bold: bool
    quarter_turns: int


@dataclass(slots=True)
class Glyph:
    """Coordinates are turned so that the text runs level, with y growing upwards."""

    text: str
    left: float
    bottom: float
    right: float
    top: float
    style: Style
    after_space: bool


def read_glyphs(page: pypdfium2.PdfPage, cover: Cover) -> list[Glyph]:
    with closing(page.get_textpage()) as text_page:
        glyphs = list(_glyphs(text_page, cover))
    rotation = 90 * usual_turns(glyphs)
    if not glyphs or rotation == page.get_rotation():
        return glyphs
    # pdfium shuffles the lines of text that is shown sideways.
    page.set_rotation(rotation)
    with closing(page.get_textpage()) as text_page:
        return list(_glyphs(text_page, cover))


def usual_turns(glyphs: list[Glyph]) -> int:
    return mode(glyph.style.quarter_turns for glyph in glyphs) if glyphs else 0


def turned(box: Box, quarter_turns: int) -> Box:
    left, bottom, right, top = box
    for _ in range(quarter_turns):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top


def _glyphs(text_page: pypdfium2.PdfTextPage, cover: Cover) -> Iterator[Glyph]:
    raw, box = text_page.raw, pdfium.FS_RECTF()
    styles: dict[bytes, Style] = {}
    after_space = False
    for index, text in _characters(text_page):
        if text.isspace():
            # pdfium also breaks the line around a superscript, so its breaks are not trusted.
            after_space = after_space or text not in "\r\n"
            continue
        text_object = bytes(pdfium.FPDFText_GetTextObject(raw, index))
        if text_object not in styles:
            styles[text_object] = _style(text_page, index)
        style = styles[text_object]
        pdfium.FPDFText_GetLooseCharBox(raw, index, box)
        if cover.hides(text_page, index, box):
            continue
        place = turned((box.left, box.bottom, box.right, box.top), style.quarter_turns)
        yield Glyph(text, *place, style, after_space)
        after_space = False


def _characters(text_page: pypdfium2.PdfTextPage) -> Iterator[tuple[int, str]]:
    raw = text_page.raw
    previous = 0
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(raw, index)
        if 0xD800 <= previous < 0xDC00 <= code < 0xE000:
            code = 0x10000 + (previous - 0xD800) * 0x400 + code - 0xDC00
        previous = code
        if 0xD800 <= code < 0xE000 or code > 0x10FFFF:
            continue
        text = chr(code)
        if code > 0x2000 and _LIGATURES_AND_RADICALS.match(text):
            text = unicodedata.normalize("NFKC", text)
        yield index, _REPLACEMENTS.get(text, text)


def _style(text_page: pypdfium2.PdfTextPage, index: int) -> Style:
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    pdfium.FPDFText_GetFontInfo(text_page, index, name, len(name), None)
    # Many programs set every font at size 1 and scale it.
    size = abs(pdfium.FPDFText_GetFontSize(text_page, index)) * math.hypot(matrix.c, matrix.d)
    return Style(
        size=max(1.0, round(size * 2) / 2),
        bold=bool(_BOLD_NAME.search(name.value)),
        quarter_turns=round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4,
    )
