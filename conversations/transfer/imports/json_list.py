"""Reads a JSON list an item at a time.

The standard decoder does the parsing, since it takes the half characters that real exports hold.
"""

import json
from collections.abc import Iterator
from typing import IO

MAX_ITEM_CHARACTERS = 32_000_000
_CHUNK = 2**18
_SPACE = " \t\r\n"


class Damaged(Exception):
    """Nothing more of the list can be read."""


def items_in(file: IO[str]) -> Iterator[object]:
    text = _next_token("", file)
    if not text.startswith("["):
        raise Damaged("it is not a JSON list")
    text = _next_token(text[1:], file)
    while not text.startswith("]"):
        item, text = _decode(text, file)
        yield item
        text = _next_token(text, file)
        if text.startswith(","):
            text = _next_token(text[1:], file)
        elif not text.startswith("]"):
            raise Damaged("it is cut short, or is not valid JSON")


def _next_token(text: str, file: IO[str]) -> str:
    while not (text := text.lstrip(_SPACE)) and (more := file.read(_CHUNK)):
        text = more
    return text


def _decode(text: str, file: IO[str]) -> tuple[object, str]:
    while True:
        try:
            item, end = json.JSONDecoder(strict=False).raw_decode(text)
        except RecursionError:
            raise Damaged("it is nested too deeply") from None
        except ValueError:
            room = MAX_ITEM_CHARACTERS - len(text)
            if room <= 0:
                raise Damaged(
                    f"it is not valid JSON, or a conversation has over {MAX_ITEM_CHARACTERS:,} "
                    "characters"
                ) from None
            more = file.read(min(max(len(text), _CHUNK), room))
            if not more:
                raise Damaged("it is cut short, or is not valid JSON") from None
            text += more
        else:
            return item, text[end:]
