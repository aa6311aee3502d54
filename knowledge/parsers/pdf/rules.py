"""Finds the straight lines that a page draws, and the grids that they form."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from knowledge.parsers.pdf.glyphs import Box, turned

_NEAR = 3.0  # Points. Closer lines are one, and a shape that is no thicker is a line.
_MOST_POINTS = 20_000  # A page with more is a map or a drawing.
_MOST_RULES = 1000


class Rule(NamedTuple):
    at: float
    start: float
    end: float

    def passes(self, place: float) -> bool:
        return self.start - _NEAR <= place <= self.end + _NEAR


@dataclass(frozen=True)
class Grid:
    """Rules that touch one another, in ascending order."""

    level: list[Rule]
    upright: list[Rule]


def bounds(item: pypdfium2.PdfObject) -> Box:
    """On the page, even for an object inside a group."""
    box: Box = _to_page(item).on_rect(*item.get_bounds())
    return box


def read_grids(page: pypdfium2.PdfPage, turns: int) -> list[Grid]:
    paths = list(page.get_objects([pdfium.FPDF_PAGEOBJ_PATH]))
    if sum(map(pdfium.FPDFPath_CountSegments, paths)) > _MOST_POINTS:
        return []
    boxes = [turned(box, turns) for path in paths for box in _strokes(path)]
    level = _joined([Rule((b + d) / 2, a, c) for a, b, c, d in boxes if d - b <= _NEAR < c - a])
    upright = _joined([Rule((a + c) / 2, b, d) for a, b, c, d in boxes if c - a <= _NEAR < d - b])
    if len(level) + len(upright) > _MOST_RULES:
        return []
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in upright:
        crossed = {each for each in level if each.passes(rule.at) and rule.passes(each.at)}
        touched = [group for group in groups if group[0] & crossed]
        groups = [group for group in groups if not group[0] & crossed]
        uprights = [rule, *(each for _, others in touched for each in others)]
        groups.append((crossed.union(*(others for others, _ in touched)), uprights))
    return [_framed(sorted(across), sorted(down)) for across, down in groups if len(across) > 1]


def _framed(level: list[Rule], upright: list[Rule]) -> Grid:
    """Many tables are open at the sides."""
    left, right = min(rule.start for rule in level), max(rule.end for rule in level)
    bottom, top = min(rule.start for rule in upright), max(rule.end for rule in upright)
    return Grid(
        _joined([*level, Rule(bottom, left, right), Rule(top, left, right)]),
        _joined([*upright, Rule(left, bottom, top), Rule(right, bottom, top)]),
    )


def _joined(rules: list[Rule]) -> list[Rule]:
    """A table's lines are often drawn one cell at a time."""
    aligned: list[Rule] = []
    for rule in sorted(rules):
        is_in_line = aligned and rule.at - aligned[-1].at <= _NEAR
        aligned.append(rule._replace(at=aligned[-1].at) if is_in_line else rule)
    joined: list[Rule] = []
    for rule in sorted(aligned):
        if joined and joined[-1].at == rule.at and joined[-1].passes(rule.start):
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, rule.end))
        else:
            joined.append(rule)
    return joined


def _strokes(path: pypdfium2.PdfObject) -> Iterator[Box]:
    """The box around each line of a path that is stroked, or each shape of one that is filled."""
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, is_stroked)
    matrix = path.get_matrix().multiply(_to_page(path))
    x, y = ctypes.c_float(), ctypes.c_float()
    shapes: list[list[tuple[float, float]]] = []
    for index in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if not shapes or pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_LINETO:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for shape in shapes:
        for points in pairwise(shape) if is_stroked.value else [shape]:
            xs, ys = zip(*points, strict=True)
            yield min(xs), min(ys), max(xs), max(ys)


def _to_page(item: pypdfium2.PdfObject) -> pypdfium2.PdfMatrix:
    matrix = pypdfium2.PdfMatrix()
    while item := item.container:
        matrix = matrix.multiply(item.get_matrix())
    return matrix
