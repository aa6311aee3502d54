"""Cuts RTF into groups, control words and text."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}])++)|\\(.)|([{}])",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")


def tokens(data: bytes) -> Iterator[bytes | tuple[str, int | None]]:
    """Text, still in its code page, or a brace or control word with its number."""
    position = 0
    while found := _TOKEN.search(data, position):
        position = found.end()
        word, number, text, symbol, brace = found.groups()
        if text:
            if text := _ESCAPE.sub(_unescape, text):
                yield text
        elif word == b"bin":
            position += max(0, int(number or 0))
        else:
            yield (word or symbol or brace).decode("latin-1"), int(number) if number else None


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if escape[1] else escape[2] or b""
