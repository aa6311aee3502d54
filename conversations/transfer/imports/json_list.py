"""Reads JSON from an upload in bounded memory, and a list an item at a time.

The standard decoder does the parsing, since it takes the half characters that real exports hold.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

MAX_ITEM_CHARACTERS = 32_000_000
# Parsed, `[],` takes twenty times its size, so a limit on characters is not enough.
MAX_TOKENS = 2_000_000
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{,]', re.DOTALL)
_CHUNK = 2**18
_FIRST_LOOK = 2**12
_LONGEST_WORD = 16  # such as -Infinity, or a pair of escapes
_SPACE = re.compile(r"[ \t\r\n]+")
_LINE = re.compile(r"[^\n]+")
_INDENTED_OBJECT = re.compile(r'\{\r?\n[ \t"]')
_IN_STRING = re.compile(r'(?:[^"\\]++|\\.)++', re.DOTALL)
_BRACKET_OR_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"|["\[\]{}]', re.DOTALL)
_DEPTHS = {"[": 1, "{": 1, "]": -1, "}": -1}
_DECODER = json.JSONDecoder(strict=False)
_CUT_SHORT = "it is cut short, or is not valid JSON"


class Damaged(Exception):
    """Nothing more of the list can be read."""


@dataclass(frozen=True)
class Skipped:
    cause: str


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
    """Those of a list, or objects that follow each other, as in JSON Lines.

    One that cannot be read, but whose end can be found, is given as `Skipped`.
    """
    reader = _Reader(file)
    if reader.next_character() == "{":
        while reader.next_character():
            yield reader.item(is_line=not reader.starts_indented_object())
        return
    if not reader.takes("["):
        raise Damaged("it is not a JSON list")
    while not reader.takes("]"):
        yield reader.item(is_line=False)
        if not reader.takes(",") and reader.next_character() != "]":
            raise Damaged(_CUT_SHORT)
    if reader.next_character():
        raise Damaged("it goes on after the end of its list")


class _Reader:
    def __init__(self, file: IO[str]) -> None:
        self._file, self._text, self._at = file, "", 0

    def next_character(self) -> str:
        self._skip(_SPACE)
        return self._peek(1)

    def starts_indented_object(self) -> bool:
        return bool(_INDENTED_OBJECT.match(self._peek(_FIRST_LOOK)))

    def takes(self, character: str) -> bool:
        is_next = self.next_character() == character
        self._at += is_next
        return is_next

    def item(self, is_line: bool) -> object:
        first = self.next_character()
        try:
            return self._value(is_line)
        except Damaged as cause:
            if is_line:
                self._skip(_LINE)
            elif first not in ("[", "{") or not self._skips_brackets():
                raise
            return Skipped(str(cause))

    def _value(self, is_line: bool) -> object:
        length = _FIRST_LOOK
        while True:
            text = self._peek(length)
            if is_line:
                text = text.partition("\n{")[0]
            affordable = affordable_length(text)
            try:
                value, end = _DECODER.raw_decode(text[:affordable])
            except RecursionError:
                raise Damaged("it is nested too deeply") from None
            except ValueError as error:
                if not _may_lack_only_its_end(error):
                    raise Damaged(_CUT_SHORT) from None
                if affordable < len(text) or len(text) == MAX_ITEM_CHARACTERS:
                    raise Damaged(
                        f"it has over {MAX_ITEM_CHARACTERS:,} characters or {MAX_TOKENS:,} parts"
                    ) from None
                if len(text) < length:
                    raise Damaged(_CUT_SHORT) from None
                length = min(2 * length, MAX_ITEM_CHARACTERS)
            else:
                self._at += end
                return value

    def _skips_brackets(self) -> bool:
        """Goes past the one that closes the first, if the file has it."""
        depth = 0
        while self._peek(1):
            for found in _BRACKET_OR_STRING.finditer(self._text, self._at):
                self._at = found.end()
                if found[0] == '"':  # its string goes on past what has been read
                    self._skip(_IN_STRING)
                    self._at += 1
                    break
                if not (depth := depth + _DEPTHS.get(found[0], 0)):
                    return True
            else:
                self._at = len(self._text)
        return False

    def _skip(self, run: re.Pattern[str]) -> None:
        # An escape is two characters long.
        while self._peek(2) and (found := run.match(self._text, self._at)):
            self._at = found.end()

    def _peek(self, length: int) -> str:
        missing = self._at + length - len(self._text)
        if missing > 0 and (more := self._file.read(max(missing, _CHUNK))):
            self._text, self._at = self._text[self._at :] + more, 0
        return self._text[self._at : self._at + length]


def _may_lack_only_its_end(error: ValueError) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated string") or len(error.doc) - error.pos < _LONGEST_WORD
    )
