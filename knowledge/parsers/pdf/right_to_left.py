"""Recovers the order in which Arabic or Hebrew was typed from where its glyphs were drawn."""

import re
import unicodedata
from itertools import groupby

from knowledge.parsers.pdf.glyphs import Glyph

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")

# Runs over the kinds that `_kind` gives. Each keeps its own direction inside the other.
_RIGHTWARD_RUN = re.compile(r"L(?:[^R]*[LD])?|D(?:S?D)*")
_LEFTWARD_RUN = re.compile(r"R(?:[^L]*R)?")


def reads_leftwards(text: str) -> bool:
    leftward = len(RIGHT_TO_LEFT.findall(text))
    return leftward > 0 and 2 * leftward >= sum(map(str.isalpha, text))


def logical_text(glyphs: list[Glyph]) -> str:
    """`glyphs` are sorted from left to right."""
    units = _units(glyphs)
    if reads_leftwards("".join(units)):
        units = _turn_round(units)
    else:
        for run in _LEFTWARD_RUN.finditer("".join(map(_kind, units))):
            part = slice(*run.span())
            units[part] = _turn_round(units[part])
    # Word processors often draw the space after a Latin word on its other side.
    text = re.sub(f"(?<=[A-Za-z])(?={RIGHT_TO_LEFT.pattern})(?=\\w)", " ", "".join(units))
    # Programs disagree on whether a mirrored bracket is stored as it looks or as it was typed.
    if 0 <= text.find(")") < text.find("(") and text.rfind(")") < text.rfind("("):
        return text.translate(str.maketrans("()", ")("))
    return text


def _units(glyphs: list[Glyph]) -> list[str]:
    """Spaces, and letters with their vowel marks. A ligature is one unit."""
    marks = [glyph for glyph in glyphs if unicodedata.combining(glyph.text[0])]
    letters = (glyph for glyph in glyphs if not unicodedata.combining(glyph.text[0]))
    units: list[str] = []
    edge = None
    for (left, right), group in groupby(letters, key=lambda glyph: (glyph.left, glyph.right)):
        parts = list(group)
        if edge is not None and left - edge > 0.2 * parts[0].style.size:
            units.append(" ")
        edge = right if edge is None else max(edge, right)
        texts = [part.text for part in parts]
        # pdfium reverses the letters of a ligature along with the rest of the line.
        unit = "".join(texts[::-1] if RIGHT_TO_LEFT.match(texts[0]) else texts)
        while marks and (marks[0].left + marks[0].right) / 2 <= right:
            unit += marks.pop(0).text
        units.append(unit)
    return [*units, *(mark.text for mark in marks)]


def _turn_round(units: list[str]) -> list[str]:
    """Reverses the order, except within numbers and Latin phrases."""
    for run in _RIGHTWARD_RUN.finditer("".join(map(_kind, units))):
        part = slice(*run.span())
        units[part] = units[part][::-1]
    return units[::-1]


def _kind(unit: str) -> str:
    """Left-to-right letter, Right-to-left letter, Digit, Separator in a number, or Neutral."""
    kinds = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S"}
    return kinds.get(unicodedata.bidirectional(unit[0]), "N")
