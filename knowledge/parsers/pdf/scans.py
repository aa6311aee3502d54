"""Reads pictures of pages into lines, like those of any other page, and says how that went."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mean, median
from xml.etree.ElementTree import Element

from PIL.Image import Image

from knowledge.parsers import progress, tesseract
from knowledge.parsers.pdf.glyphs import Glyph, Style, turned
from knowledge.parsers.pdf.layout import in_reading_order
from knowledge.parsers.pdf.lines import Line, to_lines
from knowledge.parsers.pdf.paragraphs import body_font
from knowledge.parsers.prose import UNSPACED

MAX_PIXELS = 25_000_000  # A larger picture is scaled down. A3 at 300 dpi has 17 million.

_LEAST_CONFIDENCE = 50  # Of 100. Below it, a line is mostly a photograph's specks or handwriting.


class Scans:
    """The scanned pages of one file."""

    def __init__(self, count: int, text: Sequence[Line] = ()) -> None:
        """Their usual letters are scaled to those of the file's other `text`."""
        self._size = body_font(text)[0] if text else 10.0
        self._count, self._done = count, 0
        self._languages = tesseract.languages() if count else []
        self._outcomes: dict[str, list[int]] = defaultdict(list)

    def read(self, page: int, draw: Callable[[], tuple[Image, int]], has_text: bool) -> list[Line]:
        """`draw` gives the picture and its dots per inch. `has_text` is of the rest of the page."""
        if not self._languages:
            self._outcomes["absent"].append(page)
            return []
        progress.report(self._done / self._count)
        self._done += 1
        try:
            hocr = tesseract.recognise(*draw(), self._languages)
        except tesseract.Failed:
            self._outcomes["failed"].append(page)
            return []
        finally:
            progress.report(self._done / self._count)
        found = list(_found_lines(hocr))
        clear = [line for line in found if line.confidence >= _LEAST_CONFIDENCE]
        if clear:
            self._outcomes["read"].append(page)
        if len(clear) < len(found) or (_skips_much(hocr) if clear else not has_text):
            self._outcomes["unclear"].append(page)
        return in_reading_order(to_lines(list(_glyphs(clear, self._size)), page))

    def warning(self) -> str:
        sayings = {
            "read": "read by text recognition (OCR), which can mistake letters and figures.",
            "unclear": "not read in full: text recognition (OCR) could not make everything out.",
            "failed": "not read, because text recognition (OCR) failed or took too long.",
            "absent": f"not read, being scanned or stored as pictures. {tesseract.HOW_TO_INSTALL}",
        }
        return " ".join(
            f"{name_pages(self._outcomes[outcome])} {saying}"
            for outcome, saying in sayings.items()
            if self._outcomes[outcome]
        )

    def refusal(self) -> str:
        """For a file of which nothing was read."""
        if not self._languages:
            return f"The file is a scan or a picture. {tesseract.HOW_TO_INSTALL}"
        if self._outcomes["failed"]:
            return (
                "Text recognition (OCR) failed on this scan, or took longer than "
                f"{tesseract.PAGE_SECONDS:g} seconds a page. Retry, or scan it again."
            )
        return (
            "Text recognition (OCR) found no text in this scan or picture. If it has some, scan it "
            "more sharply, or install Tesseract's data for its language."
        )


def shrinkage(width: float, height: float) -> float:
    """The scale at which a picture is small enough for Tesseract."""
    return min(1, math.sqrt(MAX_PIXELS / (width * height)), 30_000 / max(width, height))


def name_pages(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"Page {numbers[0]} was"
    ranges = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return f"Pages {', '.join(ranges)} were"


@dataclass(frozen=True)
class _FoundLine:
    """In pixels, turned so that it runs level."""

    words: list[tuple[str, float, float]]  # Text, left and right.
    middle: float
    size: float
    confidence: float


def _found_lines(hocr: Element) -> Iterator[_FoundLine]:
    for line in hocr.iter():
        words = [word for word in line if word.get("class") == "ocrx_word" and _text(word)]
        if not any(map(str.isalnum, "".join(map(_text, words)))):  # Specks are read as signs.
            continue
        about = _properties(line)
        turns = round(about.get("textangle", [0])[0] / 90) % 4
        corners = map(_box, words)
        boxes = [turned((a, -d, c, -b), turns) for a, b, c, d in corners]
        yield _FoundLine(
            [(_text(word), box[0], box[2]) for word, box in zip(words, boxes, strict=True)],
            middle=median((box[1] + box[3]) / 2 for box in boxes),
            size=max(1, about["x_size"][0]),
            confidence=mean(_properties(word)["x_wconf"][0] for word in words),
        )


def _skips_much(hocr: Element) -> bool:
    """Tesseract passes over what it takes for a photograph, which can be a table."""

    def area(kind: str) -> float:
        boxes = (_box(each) for each in hocr.iterfind(f".//*[@class='{kind}']"))
        return sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)

    return area("ocr_photo") > area("ocr_page") / 20


def _box(element: Element) -> list[float]:
    return _properties(element)["bbox"]


def _text(word: Element) -> str:
    return "".join(word.itertext()).strip()


def _properties(element: Element) -> dict[str, list[float]]:
    parts = map(str.split, element.attrib["title"].split(";"))
    return {name: [float(value) for value in values] for name, *values in parts if name != "image"}


def _glyphs(lines: list[_FoundLine], body: float) -> Iterator[Glyph]:
    """One for each word."""
    if not lines:
        return
    usual = median(line.size for line in lines for _ in line.words)
    scale = body / usual
    for line in lines:
        # Measured sizes wobble, and a change of size would end the paragraph.
        size = body if line.size < 1.3 * usual else body * round(2 * line.size / usual) / 2
        style, bottom = Style(size, bold=False, quarter_turns=0), line.middle * scale - size / 2
        for text, left, right in line.words:
            is_spaced = not UNSPACED.match(text)
            yield Glyph(text, left * scale, bottom, right * scale, bottom + size, style, is_spaced)
