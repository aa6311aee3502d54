"""The files inside a PDF: those of a portfolio, and those pinned to a page."""

from collections.abc import Iterator
from contextlib import closing, suppress
from ctypes import c_ulong
from hashlib import sha256

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge import parsers
from knowledge.parsers.parts import Parts, under
from knowledge.parsers.pdf.annotations import annotations, is_shown, string
from knowledge.parsers.types import Parsed, Section, Unreadable

MAX_FILES = 100


def read_bundled(pdf: pypdfium2.PdfDocument) -> Parsed:
    parts, sections, seen = Parts(), list[Section](), set[tuple[str, bytes]]()
    for count, file in enumerate(_files(pdf), 1):
        if count > MAX_FILES:
            parts.warnings.insert(0, f"Only the first {MAX_FILES} bundled files were read.")
            break
        name = string(pdfium.FPDFAttachment_GetName, file)
        try:
            data = _content(name, file)
            if (key := (name, sha256(data).digest())) not in seen:  # It may be listed and pinned.
                seen.add(key)
                sections += under(name, parts.read(name, data))
        except Unreadable as cause:
            parts.note_unread(f"The bundled file {name}", cause)
    # Their page numbers would lead to the wrong page of the outer file.
    unpaged = tuple(Section(each.text, each.heading) for each in sections)
    return Parsed(unpaged, warning=parts.warning(), hidden=tuple(parts.hidden))


def _files(pdf: pypdfium2.PdfDocument) -> Iterator[pypdfium2.PdfAttachment]:
    files = (pdfium.FPDFDoc_GetAttachment(pdf, index) for index in range(pdf.count_attachments()))
    yield from (pypdfium2.PdfAttachment(file, pdf) for file in files if file)
    for index in range(len(pdf)):
        with suppress(pypdfium2.PdfiumError), closing(pdf[index]) as page:
            for _, annotation in annotations(page):
                if (file := pdfium.FPDFAnnot_GetFileAttachment(annotation)) and is_shown(
                    annotation
                ):
                    yield pypdfium2.PdfAttachment(file, pdf)


def _content(name: str, file: pypdfium2.PdfAttachment) -> bytes:
    size = c_ulong()
    pdfium.FPDFAttachment_GetFile(file, None, 0, size)
    parsers.check_supported(name, size.value)
    return bytes(file.get_data())
