"""Text that a page holds and does not show: in a layer that is off, cropped, or blacked out."""

import ctypes
import math
from collections import defaultdict

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge.parsers.pdf.annotations import annotations

_PICTURE_PIXELS = 1500  # along the longer side
_DARK, _EVEN = 48, 8  # in shades of grey, of 256
_THICKEST_RULE = 4  # points
_COVERING = (pdfium.FPDF_ANNOT_SQUARE, pdfium.FPDF_ANNOT_HIGHLIGHT, pdfium.FPDF_ANNOT_INK)

_Box = tuple[float, float, float, float]  # left, bottom, right, top


class Cover:
    """Tells which characters are out of sight, and adds to `hidden` why."""

    def __init__(self, page: pypdfium2.PdfPage, hidden: list[str]) -> None:
        self._hidden, self._known = hidden, len(hidden)
        if _take_out_hidden_layers(page):
            hidden.append("hidden layers")
        self._edges, self._paper = page.get_bbox(), page.get_mediabox()
        self._boxes = _dark_boxes(page)
        self._picture = _picture(page) if self._boxes else []

    @property
    def has_hidden_text(self) -> bool:
        return len(self._hidden) > self._known

    def hides(self, text_page: pypdfium2.PdfTextPage, index: int, box: pdfium.FS_RECTF) -> bool:
        x, y = (box.left + box.right) / 2, (box.bottom + box.top) / 2
        # A line that runs off the paper was not hidden on purpose.
        if not _holds(self._edges, x, y) and _holds(self._paper, x, y):
            self._hidden.append("text that is cropped off")
            return True
        is_in_a_box = any(_holds(each, x, y) for each in self._boxes)
        if is_in_a_box and self._is_black(*text_page.get_charbox(index)):
            self._hidden.append("text that is blacked out")
            return True
        return False

    def _is_black(self, left: float, bottom: float, right: float, top: float) -> bool:
        """Only drawing the page tells a letter under a box from a white one on top of it."""
        page_left, page_bottom, _, page_top = self._edges
        scale = len(self._picture) / (page_top - page_bottom)

        def pixels(start: float, end: float) -> slice:
            return slice(max(0, int(start * scale)), max(0, math.ceil(end * scale)))

        rows = self._picture[pixels(page_top - top, page_top - bottom)]
        shades = b"".join(row[pixels(left - page_left, right - page_left)] for row in rows)
        return bool(shades) and max(shades) < min(_DARK, min(shades) + _EVEN)


def _holds(box: _Box, x: float, y: float) -> bool:
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


def _dark_boxes(page: pypdfium2.PdfPage) -> list[_Box]:
    """Shapes, and annotations, whose colour only the picture shows."""
    boxes = []
    colour, mode, stroke = [ctypes.c_uint() for _ in "rgba"], ctypes.c_int(), ctypes.c_int()
    for path in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1):
        pdfium.FPDFPath_GetDrawMode(path, mode, stroke)
        pdfium.FPDFPageObj_GetFillColor(path, *colour)
        if mode.value and max(each.value for each in colour[:3]) < _DARK:
            boxes.append(path.get_bounds())
    box = pdfium.FS_RECTF()
    for kind, note in annotations(page):
        if kind in _COVERING and pdfium.FPDFAnnot_GetRect(note, box):
            boxes.append((box.left, box.bottom, box.right, box.top))
    return [(a, b, c, d) for a, b, c, d in boxes if min(abs(c - a), abs(d - b)) > _THICKEST_RULE]


def _take_out_hidden_layers(page: pypdfium2.PdfPage) -> bool:
    """pdfium does not say which layers are on, so the page is drawn with and without each."""
    layers = defaultdict(list)
    for each in page.get_objects(max_depth=1):
        if (layer := _layer_of(each)) and _is_drawn_text(each):
            layers[layer].append(each)
    whole = _picture(page) if layers else []
    has_hidden = False
    for objects in layers.values():
        _set_active(objects, False)
        if _picture(page) == whole:
            has_hidden = True
        else:
            _set_active(objects, True)
    return has_hidden


def _layer_of(item: pypdfium2.PdfObject) -> tuple[str, ...]:
    """Layers can be inside one another."""
    names = []
    buffer, length = (ctypes.c_ushort * 256)(), ctypes.c_ulong()
    for index in range(pdfium.FPDFPageObj_CountMarks(item)):
        mark = pdfium.FPDFPageObj_GetMark(item, index)
        pdfium.FPDFPageObjMark_GetName(mark, buffer, 512, length)
        if bytes(buffer)[: length.value] == "OC\0".encode("utf-16-le"):
            pdfium.FPDFPageObjMark_GetParamStringValue(mark, b"Name", buffer, 512, length)
            names.append(bytes(buffer)[: length.value].hex())
    return tuple(names)


def _is_drawn_text(item: pypdfium2.PdfObject) -> bool:
    """The text that recognition lays over a scan is invisible, and is not hidden."""
    is_form = item.type == pdfium.FPDF_PAGEOBJ_FORM
    return any(
        pdfium.FPDFTextObj_GetTextRenderMode(each) != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
        for each in (item.page.get_objects(form=item) if is_form else [item])
        if each.type == pdfium.FPDF_PAGEOBJ_TEXT
    )


def _set_active(objects: list[pypdfium2.PdfObject], is_active: bool) -> None:
    for each in objects:
        pdfium.FPDFPageObj_SetIsActive(each, is_active)


def _picture(page: pypdfium2.PdfPage) -> list[bytes]:
    """Its rows of grey, unturned, as its coordinates are."""
    scale, upright = _PICTURE_PIXELS / max(page.get_size()), -page.get_rotation() % 360
    bitmap = page.render(scale, upright, grayscale=True, may_draw_forms=False)
    pixels = bytes(bitmap.buffer)
    return [pixels[at : at + bitmap.width] for at in range(0, len(pixels), bitmap.stride)]
