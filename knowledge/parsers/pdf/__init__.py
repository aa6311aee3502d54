"""PDF: glyphs become lines and lines become paragraphs. Scanned pages are recognised."""

import re
import threading
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import pypdfium2
import pypdfium2.raw as pdfium
from PIL.Image import Image

from knowledge.parsers.outline import real_title, to_sections
from knowledge.parsers.pdf.annotations import read_notes
from knowledge.parsers.pdf.bundled import read_bundled
from knowledge.parsers.pdf.forms import with_fields
from knowledge.parsers.pdf.glyphs import read_glyphs, usual_turns
from knowledge.parsers.pdf.hidden import Cover
from knowledge.parsers.pdf.layout import from_the_top, in_reading_order, without_running_heads
from knowledge.parsers.pdf.lines import Line
from knowledge.parsers.pdf.paragraphs import to_blocks
from knowledge.parsers.pdf.ruled_tables import lines_and_tables
from knowledge.parsers.pdf.rules import bounds, read_grids
from knowledge.parsers.pdf.scans import Scans, name_pages, shrinkage
from knowledge.parsers.types import Parsed, Section, Unreadable

MAX_PAGES = 5000

# It is not thread-safe, even for different documents. A bundled PDF takes the lock again.
_PDFIUM_LOCK = threading.RLock()
_LONGEST_SCANNER_STAMP = 40
_MOST_TEXT_ON_A_SCAN = 300  # Characters that are added later: a header, a case number, a signature.
_DPI = 300
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]+")
_XFA = "Its form (XFA) was not read. Open it in Adobe Reader, print it as PDF, and add that."


@dataclass
class _Page:
    number: int
    lines: list[Line] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_scan: bool = False
    is_garbled: bool = False
    is_damaged: bool = False


def parse(data: bytes) -> Parsed:
    hidden: list[str] = []
    with _PDFIUM_LOCK:
        with closing(_open(data)) as pdf:
            check_page_count(len(pdf))
            title, is_xfa = _title(pdf), pdf.get_formtype() == pdfium.FORMTYPE_XFA_FULL
            pdf.init_forms()
            pages = [_read_page(pdf, number, hidden) for number in range(1, len(pdf) + 1)]
            bundled = read_bundled(pdf)
        text = [line for page in pages for line in page.lines]
        scans = Scans(sum(page.is_scan for page in pages), text)
        for page in pages:
            if page.is_scan:
                found = scans.read(page.number, partial(_draw, data, page), bool(page.lines))
                page.lines = found + page.lines
                page.is_scan = not found
    if not bundled.sections and not any(page.notes for page in pages):
        _check_something_was_read(pages, scans)
    damaged = [page.number for page in pages if page.is_damaged]
    warnings = [scans.warning(), _XFA * is_xfa, bundled.warning]
    if damaged:
        warnings.append(f"{name_pages(damaged)} damaged and not read. Export the file again.")
    return Parsed(
        (*_sections(pages), *bundled.sections),
        title,
        " ".join(filter(None, warnings)),
        (*hidden, *bundled.hidden),
    )


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise Unreadable(
            f"The file has {count:,} pages, and the limit is {MAX_PAGES:,}. "
            "Split it into smaller files."
        )


def _check_something_was_read(pages: list[_Page], scans: Scans) -> None:
    texts = {line.text for page in pages for line in page.lines}
    is_only_stamped = len(texts) == 1 and len("".join(min(texts).split())) <= _LONGEST_SCANNER_STAMP
    unread = sum(page.is_scan for page in pages)
    if unread and (not texts or (unread == len(pages) and is_only_stamped)):
        raise Unreadable(scans.refusal())
    if not texts and any(page.is_damaged for page in pages):
        raise _damaged()


def _sections(pages: list[_Page]) -> list[Section]:
    text = to_sections(to_blocks(without_running_heads([page.lines for page in pages])))
    notes = (Section("\n\n".join(page.notes), page=page.number) for page in pages if page.notes)
    return sorted([*text, *notes], key=lambda section: section.page or 0)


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


def _read_page(pdf: pypdfium2.PdfDocument, number: int, hidden: list[str]) -> _Page:
    try:
        with closing(pdf[number - 1]) as page:
            cover = Cover(page, hidden)
            glyphs = read_glyphs(page, cover)
            # A font that does not say which letters it draws yields control codes and the like.
            unmapped = len(_UNMAPPED.findall("".join(glyph.text for glyph in glyphs)))
            is_garbled = unmapped > max(5, len(glyphs) / 10)
            glyphs = [each for each in glyphs if not (is_garbled or _UNMAPPED.match(each.text))]
            is_scan = is_garbled or _is_picture(page, len(glyphs))
            turns = usual_turns(glyphs)
            glyphs, unplaced = with_fields(page, glyphs, turns, hidden)
            lines = lines_and_tables(glyphs, read_grids(page, turns), turns, number)
            lines = from_the_top(in_reading_order(lines))
            notes = unplaced + read_notes(page, cover.has_hidden_text, hidden)
            return _Page(number, lines, notes, is_scan, is_garbled)
    except pypdfium2.PdfiumError:
        return _Page(number, is_damaged=True)


def _is_picture(page: pypdfium2.PdfPage, characters: int) -> bool:
    if characters > _MOST_TEXT_ON_A_SCAN:
        return False
    images = list(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    if not characters:
        # Letters that were turned into outlines leave many shapes; a blank page, a rule or two.
        return bool(images) or sum(1 for _ in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH])) > 20
    modes = map(pdfium.FPDFTextObj_GetTextRenderMode, page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT]))
    if pdfium.FPDF_TEXTRENDERMODE_INVISIBLE in modes:  # It has been recognised already.
        return False
    covered = sum(
        (right - left) * (top - bottom) for left, bottom, right, top in map(bounds, images)
    )
    return bool(covered > page.get_width() * page.get_height() / 4)


def _draw(data: bytes, scan: _Page) -> tuple[Image, int]:
    # Opened anew each time, since pdfium keeps every picture that it has loaded.
    with closing(_open(data)) as pdf, closing(pdf[scan.number - 1]) as page:
        if not scan.is_garbled:  # What has been read exactly is not read a second time.
            for text in page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT]):
                pdfium.FPDFPageObj_SetIsActive(text, False)
        dpi = _DPI * shrinkage(*(side * _DPI / 72 for side in page.get_size()))
        with closing(page.render(dpi / 72, grayscale=True)) as bitmap:
            return bitmap.to_pil().copy(), max(70, round(dpi))
