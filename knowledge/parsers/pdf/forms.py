"""Writes what was filled into a form's fields among the page's text, beside its labels."""

from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge.parsers.pdf.annotations import Annotation, annotations, is_shown, string
from knowledge.parsers.pdf.glyphs import Glyph, turned
from knowledge.parsers.pdf.lines import to_lines

_TICKED, _UNTICKED = "☒", "☐"
_PASSWORD = 1 << 13  # One of a field's flags.


@dataclass(frozen=True)
class _Field:
    value: str
    name: str
    description: str
    left: float
    bottom: float
    right: float
    top: float


def with_fields(
    page: pypdfium2.PdfPage, glyphs: list[Glyph], turns: int, hidden: list[str]
) -> tuple[list[Glyph], list[str]]:
    """Also returns, each after its name, the values that have no label in their row."""
    if not page.formenv:
        return glyphs, []
    fields = sorted(_fields(page, turns, hidden), key=lambda field: field.left)
    filled, unplaced = list(glyphs), []
    for field in fields:
        if not _place(field, filled, turns):
            unplaced.append(field)
    unplaced.sort(key=lambda field: -round(field.top))
    return filled, [f"{_label(field, glyphs)}: {field.value}" for field in unplaced]


def _fields(page: pypdfium2.PdfPage, turns: int, hidden: list[str]) -> Iterator[_Field]:
    form, box = page.formenv, pdfium.FS_RECTF()
    for kind, widget in annotations(page):
        if kind != pdfium.FPDF_ANNOT_WIDGET or not (value := _value(form, widget)):
            continue
        if not is_shown(widget) or pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
            hidden += ["hidden form fields"] * (value != _UNTICKED)
            continue
        pdfium.FPDFAnnot_GetRect(widget, box)
        (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
        yield _Field(
            value,
            string(pdfium.FPDFAnnot_GetFormFieldName, form, widget),
            string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget),
            *turned((left, bottom, right, top), turns),
        )


def _value(form: object, widget: Annotation) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return _TICKED if pdfium.FPDFAnnot_IsChecked(form, widget) else _UNTICKED
    if kind in (pdfium.FPDF_FORMFIELD_PUSHBUTTON, pdfium.FPDF_FORMFIELD_SIGNATURE):
        return ""
    # A list stores a code for its choice, and shows a label.
    chosen = [
        string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, index)
        for index in range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        if pdfium.FPDFAnnot_IsOptionSelected(form, widget, index)
    ]
    return ", ".join(chosen) or string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _place(field: _Field, glyphs: list[Glyph], turns: int) -> bool:
    """Makes the value one more glyph in the row of its label. False if it has none."""
    level = [
        (index, glyph)
        for index, glyph in enumerate(glyphs)
        if field.bottom - 2 < (glyph.bottom + glyph.top) / 2 < field.top + 2
        and glyph.style.quarter_turns == turns
    ]
    # The distance to each, where the value would go in the list, and the glyph.
    places = [(field.left - g.right, i + 1, g) for i, g in level if g.left < field.left]
    if field.value in (_TICKED, _UNTICKED):
        places += [(g.left - field.right, i, g) for i, g in level if g.left >= field.left]
    if not places:
        return False
    _, index, label = min(places, key=lambda place: place[0])
    right = min(field.right, field.left + len(field.value) * label.style.size / 2)
    glyphs.insert(
        index, Glyph(field.value, field.left, label.bottom, right, label.top, label.style, True)
    )
    if index + 1 < len(glyphs):
        glyphs[index + 1].after_space = True
    return True


def _label(field: _Field, glyphs: list[Glyph]) -> str:
    """A field's own name is often only a code, so it comes last."""
    above = [
        glyph
        for glyph in glyphs
        if field.left - 5 < glyph.left < field.right
        and -0.5 < (glyph.bottom - field.top) / glyph.style.size < 1
    ]
    printed = " ".join(line.text for line in to_lines(above, 0))
    return (field.description or printed or field.name).rstrip(":")
