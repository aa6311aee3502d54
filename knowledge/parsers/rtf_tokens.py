"""The pieces of an RTF file, and what its style sheet hides."""

import re
from collections import defaultdict
from collections.abc import Iterator

HIDES_SHAPE = "hides shape"  # no control word has a space

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}])++)|\\(.)|([{}])",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")
_HIDING_PROPERTY = re.compile(rb"\s*\{\\sn\s+fHidden\s*\}\s*\{\\sv\s+1")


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
        elif word == b"sp" and _HIDING_PROPERTY.match(data, position):
            yield HIDES_SHAPE, None
            yield "sp", None
        else:
            yield (word or symbol or brace).decode("latin-1"), int(number) if number else None


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if escape[1] else escape[2] or b""


def hiding_styles(data: bytes) -> set[int | None]:
    """Those that hide text themselves, or by the style that they are based on."""
    waiting, heirs = [], defaultdict(list)
    for style in _styles(data):
        for number in (style[kind] for kind in ("s", "cs") if kind in style):
            if "v" not in style and "sbasedon" in style:
                heirs[style["sbasedon"]].append(number)
            elif style.get("v", 0) != 0:
                waiting.append(number)
    for number in waiting:
        waiting += heirs.pop(number, [])
    return set(waiting)


def _styles(data: bytes) -> Iterator[dict[str, int | None]]:
    depth, style = 0, dict[str, int | None]()
    for token in tokens(data.partition(b"\\stylesheet")[2]):
        if isinstance(token, tuple):
            depth += (token[0] == "{") - (token[0] == "}")
            style[token[0]] = token[1]
            if depth < 0:
                return
            if depth == 0:
                yield style
                style = {}
