"""What is laid over a page: notes here, and the fields of forms and attached files elsewhere."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge.parsers.hidden import COMMENTS

Annotation = Any  # pdfium's handle.

# A pop-up repeats its note, and a redaction can quote what it is to remove.
_NOT_NOTES = (
    pdfium.FPDF_ANNOT_LINK,
    pdfium.FPDF_ANNOT_POPUP,
    pdfium.FPDF_ANNOT_WIDGET,
    pdfium.FPDF_ANNOT_FILEATTACHMENT,
    pdfium.FPDF_ANNOT_REDACT,
)


def annotations(page: pypdfium2.PdfPage) -> Iterator[tuple[int, Annotation]]:
    """Each with its kind. It is open only until the next one is taken."""
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            yield pdfium.FPDFAnnot_GetSubtype(annotation), annotation
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def is_shown(annotation: Annotation) -> bool:
    unseen = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
    return not pdfium.FPDFAnnot_GetFlags(annotation) & unseen


def string(getter: Callable[..., int], *arguments: object) -> str:
    """Calls one of pdfium's functions that fill a buffer with UTF-16."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*arguments, buffer, size)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").replace("\0", "").split())


def read_notes(page: pypdfium2.PdfPage, has_hidden_text: bool, hidden: list[str]) -> list[str]:
    notes = []
    for kind, annotation in annotations(page):
        text = string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if not text or kind in _NOT_NOTES:
            continue
        # Some programs copy the words that are marked into the note, even if the mark is black.
        if has_hidden_text or not is_shown(annotation):
            hidden.append(COMMENTS)
        else:
            notes.append(text if kind == pdfium.FPDF_ANNOT_FREETEXT else f"Note: {text}")
    return notes
