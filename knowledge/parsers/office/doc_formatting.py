"""The formatting of an old Word file's characters. The names and offsets are from [MS-DOC]."""

import struct
from collections.abc import Iterator
from itertools import pairwise

Settings = dict[int, bytes]

_STYLES, _RUNS, _PARAGRAPHS, _FONTS, _PIECES = 1, 12, 13, 15, 33
_CHARACTER_STYLE, _VANISH = 0x4A30, 0x083C
_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # of a setting's value, by its top bits; 0 if it says its own
_NARROW = 1 << 30
_PAGE = 512
_LONGEST_CHAIN = 20


def number(data: bytes, at: int = 0, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")


class Formatting:
    def __init__(self, document: bytes, table: bytes) -> None:
        self._document, self._table = document, table
        self.fonts = dict(enumerate(self._fonts()))
        self._styles = dict(self._read_styles())

    def pieces(self) -> Iterator[range]:
        """Where the text's bytes are. The step is the width of a character."""
        listing, at = self._part(_PIECES), 0
        while listing[at] == 1:
            at += 3 + number(listing, at + 1)
        count = (number(listing, at + 1, 4) - 4) // 12
        bounds = struct.unpack_from(f"<{count + 1}I", listing, at + 5)
        for index, (first, last) in enumerate(pairwise(bounds)):
            start = number(listing, at + 11 + 4 * count + 8 * index, 4)
            start, width = ((start - _NARROW) // 2, 1) if start & _NARROW else (start, 2)
            yield range(start, min(start + (last - first) * width, len(self._document)), width)

    def runs(self) -> Iterator[tuple[range, Settings, bool]]:
        """Stretches of bytes, each with its settings and whether it is hidden."""
        own = {span.start: _settings(data[1 : 1 + data[0]]) for span, data in self._spans(_RUNS, 1)}
        paragraphs = list(self._spans(_PARAGRAPHS, 13))
        styles = {span.start: number(data, 1 if data[0] else 2) for span, data in paragraphs}
        starts, settings, style = sorted({*own, *styles}), dict[int, bytes](), 0
        end = max((span.stop for span, _ in paragraphs), default=0)
        for start, stop in pairwise([*starts, end]):
            settings, style = own.get(start, settings), styles.get(start, style)
            inherited = self._inherited(style)
            if _CHARACTER_STYLE in settings:
                inherited |= self._inherited(number(settings[_CHARACTER_STYLE]))
            # A switch is off, on, as its style has it, or the opposite.
            by_style = number(inherited.get(_VANISH, b"")) in (1, 0x81)
            switch = number(settings.get(_VANISH, b"\x80"))
            is_hidden = bool(switch & 1) != (by_style and switch >= 0x80)
            yield range(start, stop), inherited | settings, is_hidden

    def _part(self, index: int) -> bytes:
        start, size = struct.unpack_from("<II", self._document, 0x9A + 8 * index)
        return self._table[start : start + size]

    def _spans(self, index: int, entry_size: int) -> Iterator[tuple[range, bytes]]:
        listing = self._part(index)
        for at in range(len(listing) // 2 + 2, len(listing), 4):
            start = (number(listing, at, 4) & 0x3FFFFF) * _PAGE
            page = self._document[start : start + _PAGE]
            bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
            for place, (first, last) in enumerate(pairwise(bounds)):
                offset = 2 * page[4 * len(bounds) + place * entry_size]
                yield range(first, last), page[offset:] if offset else b"\0"

    def _fonts(self) -> Iterator[str]:
        listing, at = self._part(_FONTS), 4
        while at < len(listing):
            entry, at = listing[at + 40 : at + 1 + listing[at]], at + 1 + listing[at]
            yield entry.decode("utf-16le", "ignore").partition("\0")[0]

    def _read_styles(self) -> Iterator[tuple[int, tuple[int, Settings]]]:
        sheet = self._part(_STYLES)
        at, name_at = 2 + number(sheet), number(sheet, 4)
        for index in range(number(sheet, 2)):
            style, at = sheet[at + 2 : at + 2 + number(sheet, at)], at + 2 + number(sheet, at)
            base, kind = divmod(number(style, 2), 16)
            start = name_at + 4 + 2 * number(style, name_at)
            if kind == 1:  # A paragraph's own settings come before those of its characters.
                start += 2 + number(style, start) + number(style, start) % 2
            if kind in (1, 2):
                yield index, (base, _settings(style[start + 2 : start + 2 + number(style, start)]))

    def _inherited(self, style: int) -> Settings:
        settings: Settings = {}
        for _ in range(_LONGEST_CHAIN):
            if style not in self._styles:
                break
            style, own = self._styles[style]
            settings = own | settings
        return settings


def _settings(data: bytes) -> Settings:
    settings, at = {}, 0
    while at + 2 < len(data):
        code = number(data, at)
        size = _SIZES[code >> 13] or 1 + data[at + 2]
        settings[code], at = data[at + 2 : at + 2 + size], at + 2 + size
    return settings
