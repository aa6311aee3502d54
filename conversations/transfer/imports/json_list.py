"""Reads JSON from an upload in bounded memory, and a list an item at a time.

The standard decoder does the parsing, since it takes the half characters that real exports hold.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

MAX_ITEM_CHARACTERS = 32_000_000
# Parsed, `[],` takes twenty times its size, so a limit on characters is not enough.
MAX_TOKENS = 2_000_000
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{,]', re.DOTALL)
_CHUNK = 2**18
_FIRST_LOOK = 2**12
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(strict=False)
_CUT_SHORT = "it is cut short, or is not valid JSON"


class Damaged(Exception):
    """Nothing more of the list can be read."""


def affordable_length(text: str, tokens: int = MAX_TOKENS) -> int:
    """Of the start of the text that has no more strings, lists, objects and commas than that."""
    over = next(islice(_TOKEN.finditer(text), tokens, None), None) if len(text) > tokens else None
    return over.start() if over else len(text)


def value_in(text: str) -> object:
    """For JSON inside a string. None if it is not that."""
    try:
        return _DECODER.decode(text[: affordable_length(text)])
    except (ValueError, RecursionError):
        return None


def items_in(file: IO[str]) -> Iterator[object]:
    """Those of a list, or objects that follow each other, as in JSON Lines."""
    reader = _Reader(file)
    if reader.next_character() == "{":
        while reader.next_character():
            yield reader.value()
        return
    if not reader.takes("["):
        raise Damaged("it is not a JSON list")
    while not reader.takes("]"):
        yield reader.value()
        if not reader.takes(",") and reader.next_character() != "]":
            raise Damaged(_CUT_SHORT)


class _Reader:
    def __init__(self, file: IO[str]) -> None:
        self._file, self._text, self._at = file, "", 0

    def next_character(self) -> str:
        while (ahead := self._peek(1)) and (space := _SPACE.match(self._text, self._at)):
            if not space[0]:
                break
            self._at = space.end()
        return ahead

    def takes(self, character: str) -> bool:
        is_next = self.next_character() == character
        self._at += is_next
        return is_next

    def value(self) -> object:
        self.next_character()
        length = _FIRST_LOOK
        while True:
            text = self._peek(length)
            affordable = affordable_length(text)
            try:
                value, end = _DECODER.raw_decode(text[:affordable])
            except RecursionError:
                raise Damaged("it is nested too deeply") from None
            except ValueError:
                if affordable < len(text) or length == MAX_ITEM_CHARACTERS:
                    raise Damaged(
                        "it is not valid JSON, or a conversation has over "
                        f"{MAX_ITEM_CHARACTERS:,} characters or {MAX_TOKENS:,} parts"
                    ) from None
                if len(text) < length:
                    raise Damaged(_CUT_SHORT) from None
                length = min(2 * length, MAX_ITEM_CHARACTERS)
            else:
                self._at += end
                return value

    def _peek(self, length: int) -> str:
        missing = self._at + length - len(self._text)
        if missing > 0 and (more := self._file.read(max(missing, _CHUNK))):
            self._text, self._at = self._text[self._at :] + more, 0
        return self._text[self._at : self._at + length]
