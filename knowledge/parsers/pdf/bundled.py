"""The files inside a PDF: those of a portfolio, and those pinned to a page."""

from collections.abc import Iterator
from contextlib import closing, suppress
from contextvars import ContextVar
from ctypes import c_ulong
from hashlib import sha256

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge import parsers
from knowledge.parsers.pdf.annotations import annotations, is_shown, string
from knowledge.parsers.types import Parsed, Section, Unreadable

MAX_DEPTH = 3
MAX_FILES = 100

_depth = ContextVar("depth", default=0)


def read_bundled(pdf: pypdfium2.PdfDocument) -> Parsed:
    sections, warnings, hidden = list[Section](), list[str](), list[str]()
    seen: set[tuple[str, bytes]] = set()
    for count, file in enumerate(_files(pdf), 1):
        if count > MAX_FILES or _depth.get() >= MAX_DEPTH:
            warnings.insert(0, "Some bundled files were not read: too many, or nested too deeply.")
            break
        name = string(pdfium.FPDFAttachment_GetName, file)
        try:
            data = _content(name, file)
            if (key := (name, sha256(data).digest())) in seen:  # Both listed and pinned.
                continue
            seen.add(key)
            parsed = _parse(name, data)
        except Unreadable as cause:
            reason = str(cause).partition(". ")[0].rstrip(".")
            warnings.append(f"The bundled file {name} was not read. {reason}.")
            continue
        # Their page numbers would lead to the wrong page of the outer file.
        sections += (
            Section(each.text, " > ".join(filter(None, (name, each.heading))))
            for each in parsed.sections
        )
        hidden += (f"{each} in {name}" for each in parsed.hidden)
        if parsed.warning:
            warnings.append(f"In {name}: {parsed.warning}")
    if len(warnings) > 10:
        warnings[10:] = [f"{len(warnings) - 10} more bundled files have warnings."]
    return Parsed(tuple(sections), warning=" ".join(warnings), hidden=tuple(hidden))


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


def _parse(name: str, data: bytes) -> Parsed:
    outer = _depth.set(_depth.get() + 1)
    try:
        return parsers.parse_part(name, data)
    finally:
        _depth.reset(outer)
