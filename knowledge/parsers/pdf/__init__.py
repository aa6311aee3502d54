"""PDF: glyphs become lines, lines become paragraphs, and pages without text are reported."""

import re
import threading
from contextlib import closing
from itertools import groupby

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge.parsers.outline import real_title, to_sections
from knowledge.parsers.pdf.glyphs import read_glyphs
from knowledge.parsers.pdf.hidden import Cover
from knowledge.parsers.pdf.layout import in_reading_order, without_running_heads
from knowledge.parsers.pdf.lines import Line, to_lines
from knowledge.parsers.pdf.paragraphs import to_blocks
from knowledge.parsers.types import Parsed, Unreadable

MAX_PAGES = 5000

_PDFIUM_LOCK = threading.Lock()  # It is not thread-safe, even for different documents.
_LONGEST_SCANNER_STAMP = 40
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]+")
_USE_OCR = "Run text recognition (OCR) on the file and add it again."


def parse(data: bytes) -> Parsed:
    pages: list[list[Line]] = []
    unread: list[int] = []
    hidden: list[str] = []
    with _PDFIUM_LOCK, closing(_open(data)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise Unreadable(
                f"The PDF has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}. "
                "Split it into smaller files."
            )
        title = _title(pdf)
        damaged = []
        for number in range(1, len(pdf) + 1):
            try:
                lines, is_unread = _read_page(pdf, number, hidden)
            except pypdfium2.PdfiumError:
                lines, is_unread = [], False
                damaged.append(number)
            pages.append(lines)
            if is_unread:
                unread.append(number)
    texts = {line.text for lines in pages for line in lines}
    if unread and (not texts or (len(unread) == len(pages) and len(texts) == 1)):
        raise Unreadable(f"The PDF is a scan, or its text is stored as pictures. {_USE_OCR}")
    if damaged and not texts:
        raise _damaged()
    sections = to_sections(to_blocks(without_running_heads(pages)))
    return Parsed(sections, title, _warning(unread, damaged), tuple(hidden))


def _open(data: bytes) -> pypdfium2.PdfDocument:
    # Loaded directly, because for a PDF without pages the wrapper reports the last file's error.
    document = pdfium.FPDF_LoadMemDocument64(data, len(data), None)
    if document:
        return pypdfium2.PdfDocument(document)
    if pdfium.FPDF_GetLastError() in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
        raise Unreadable("The PDF is protected by a password. Save a copy without it and add that.")
    raise _damaged()


def _damaged() -> Unreadable:
    return Unreadable("The file is damaged, or is not a PDF. Export or download it again.")


def _title(pdf: pypdfium2.PdfDocument) -> str:
    try:
        title: str = pdf.get_metadata_value("Title").strip()
    except UnicodeDecodeError:
        return ""
    return real_title(title)


def _read_page(
    pdf: pypdfium2.PdfDocument, number: int, hidden: list[str]
) -> tuple[list[Line], bool]:
    """The page's lines, and whether it shows something that could not be read as text."""
    with closing(pdf[number - 1]) as page:
        glyphs = read_glyphs(page, Cover(page, hidden))
        # A font that does not say which letters it draws yields control codes and the like.
        unmapped = len(_UNMAPPED.findall("".join(glyph.text for glyph in glyphs)))
        if unmapped > max(5, len(glyphs) / 10):
            return [], True
        legible = [glyph for glyph in glyphs if not _UNMAPPED.match(glyph.text)]
        lines = in_reading_order(to_lines(legible, number))
        if len(legible) > _LONGEST_SCANNER_STAMP:
            return lines, False
        return lines, _is_picture(page, has_text=bool(lines))


def _is_picture(page: pypdfium2.PdfPage, has_text: bool) -> bool:
    images = list(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    if not has_text:
        # Letters that were turned into outlines leave many shapes; a blank page, a rule or two.
        return bool(images) or sum(1 for _ in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH])) > 20
    bounds = [image.get_bounds() for image in images]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _warning(unread: list[int], damaged: list[int]) -> str:
    parts = []
    if unread:
        parts.append(f"{_name_pages(unread)} scanned or stored as pictures. {_USE_OCR}")
    if damaged:
        parts.append(f"{_name_pages(damaged)} damaged. Export or download the file again.")
    return " ".join(parts)


def _name_pages(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"Page {numbers[0]} was not read because it is"
    ranges = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return f"Pages {', '.join(ranges)} were not read because they are"
