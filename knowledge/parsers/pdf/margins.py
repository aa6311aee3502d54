"""Removes page numbers and repeated headers and footers, which would interrupt every page."""

import re
from collections import Counter

from knowledge.parsers.pdf.lines import Line

_PAGE_NUMBER = re.compile(r"^\W*\d{1,4}\W*$|\bpage \d+(?: ?(?:of|/) ?\d+)?\W*$|^\d+ ?/ ?\d+$", re.I)


def without_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """The first copy of a header stays, because it may name the document."""
    edges = [_set_apart_at_edges(lines) for lines in pages]
    repeats = Counter(key for lines in edges for key in set(map(_key, lines)))
    seen: set[tuple[str, int]] = set()
    kept = []
    for lines, candidates in zip(pages, edges, strict=True):
        running = [line for line in candidates if repeats[_key(line)] >= max(3, len(pages) / 3)]
        dropped = [line for line in running if _key(line) in seen or not _key(line)[0]]
        seen.update(map(_key, running))
        kept.append([line for line in lines if line not in dropped] or lines)
    return kept


def _set_apart_at_edges(lines: list[Line]) -> list[Line]:
    if len(lines) < 2:
        return []
    ordered = sorted(lines, key=lambda line: line.bottom)
    return [
        edge
        for edge, neighbour in (ordered[:2], ordered[:-3:-1])
        if abs(edge.bottom - neighbour.bottom) > 1.8 * edge.size
    ]


def _key(line: Line) -> tuple[str, int]:
    return _PAGE_NUMBER.sub("", line.text), round(line.bottom / line.size)
