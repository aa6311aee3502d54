"""JSON and JSON Lines: a line for each record, with each value after its key."""

import json
import re
from collections.abc import Iterator

from knowledge.parsers.decoding import TERMINAL_COLOUR, decode, tidy, without_fence
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.rows import row_lines, to_row
from knowledge.parsers.types import Parsed, Unreadable

# Numbers stay as they were written, and pairs keep a key that occurs twice.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=tuple, strict=False
)
_Value = str | bool | None | list["_Value"] | tuple[tuple[str, "_Value"], ...]

_STRING = r'("(?:[^"\\]++|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_TEXT = re.compile(r"\S")
_LONGEST_NESTED_RECORD = 1000


def parse(data: bytes) -> Parsed:
    values = _load(without_fence(tidy(decode(data))))
    root = values[0] if len(values) == 1 else values
    title = dict(root).get("title") if isinstance(root, tuple) else ""
    return Parsed(to_sections(_blocks(root, 1)), title if isinstance(title, str) else "")


def _load(text: str) -> list[_Value]:
    try:
        return list(_values(text))
    except json.JSONDecodeError:
        # Files written by hand often have comments and trailing commas.
        text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        return list(_values(_TRAILING_COMMA.sub(r"\1", text)))
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"The JSON is damaged or cut short at line {error.lineno:,}. "
            "Correct it, or export the file again."
        ) from None


def _values(text: str) -> Iterator[_Value]:
    end = 0
    while found := _TEXT.search(text, end):
        value, end = _DECODER.raw_decode(text, found.start())
        yield value


def _blocks(value: _Value, level: int) -> Iterator[Block]:
    if isinstance(value, tuple):
        groups = [(key, item) for key, item in value if _is_group(item)]
        for key, item in value:
            if not _is_group(item):
                yield Block(_line(item, key), is_item=True)
        for key, item in groups:
            yield Block(key, level)
            yield from _blocks(item, level + 1)
    elif isinstance(value, list) and value and all(isinstance(item, list) for item in value):
        rows = [to_row(map(_line, item)) for item in value if isinstance(item, list)]
        yield Block("\n".join(row_lines(rows)))
    else:
        yield Block(
            "\n".join(filter(None, map(_line, value if isinstance(value, list) else [value])))
        )


def _is_group(value: _Value) -> bool:
    """Whether the value needs a heading and lines of its own."""
    if isinstance(value, list):
        return any(isinstance(item, list | tuple) for item in value)
    if not isinstance(value, tuple):
        return False
    return any(_is_group(item) for _, item in value) or len(_line(value)) > _LONGEST_NESTED_RECORD


def _line(value: _Value, name: str = "") -> str:
    if isinstance(value, tuple):
        fields = (_line(item, f"{name}.{key}" if name else key) for key, item in value)
        return "; ".join(filter(None, fields))
    if isinstance(value, list):
        if _is_group(value):
            fields = (_line(item, f"{name}[{place}]") for place, item in enumerate(value, 1))
            return "; ".join(filter(None, fields))
        text = ", ".join(filter(None, map(_line, value)))
    elif isinstance(value, str):
        text = " ".join(TERMINAL_COLOUR.sub("", value).split())
    else:
        text = "" if value is None else str(value).lower()
    return f"{name}: {text}" if name and text else text
