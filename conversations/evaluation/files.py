"""Finds and reads a suite's files. Every complaint says where the fault is."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from conversations.evaluation.matching import plain
from knowledge.parsers.decoding import decode
from knowledge.parsers.types import Unreadable
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_text

_SHIPPED = Path(__file__).parent / "suites"


class BadSuite(Refusal):
    def __init__(self, place: object, cause: str) -> None:
        super().__init__(f"{place}: {cause}")


class Record:
    """A JSON object whose fields are checked as they are read. Null counts as absent."""

    def __init__(self, value: object, place: str) -> None:
        if not isinstance(value, dict):
            raise BadSuite(place, "This must be a JSON object, in braces.")
        self.fields: dict[str, Any] = {k: v for k, v in value.items() if v is not None}
        self.place = place

    def text(self, name: str, default: str | None = None) -> str:
        value = self._get(name, default)
        if not _is_text(value):
            raise BadSuite(self.place, f'"{name}" must be text.')
        return str(value)

    def texts(self, name: str) -> tuple[str, ...]:
        values = self._get(name, [])
        if not isinstance(values, list) or not all(_is_text(v) and str(v).strip() for v in values):
            raise BadSuite(self.place, f'"{name}" must be a list of texts, none of them empty.')
        return tuple(dict.fromkeys(map(str, values)))

    def phrases(self, name: str) -> tuple[str, ...]:
        """Texts to look for in an answer."""
        phrases = self.texts(name)
        if marks := [words for words in phrases if not plain(words)]:
            raise BadSuite(self.place, f'"{marks[0]}" is only Markdown marks, which are ignored.')
        return phrases

    def question(self, name: str) -> str:
        question = clean_text(self.text(name)).strip()
        if not 0 < len(question) <= MAX_QUESTION_LENGTH:
            raise BadSuite(self.place, f'"{name}" must be 1 to {MAX_QUESTION_LENGTH:,} characters.')
        return question

    def flag(self, name: str) -> bool:
        value = self._get(name, False)
        if not isinstance(value, bool):
            raise BadSuite(self.place, f'"{name}" must be true or false.')
        return value

    def records(self, name: str, each: str) -> list["Record"]:
        return [Record(value, place) for value, place in self._items(name, each)]

    def lists(self, name: str, each: str, inner: str) -> Iterator[list["Record"]]:
        for items in self._lists(name, each, inner):
            yield [Record(value, place) for value, place in items]

    def message_lists(self, name: str, each: str) -> list[list[str]]:
        return [
            [Record({name: value}, place).question(name) for value, place in items]
            for items in self._lists(name, each, "message")
        ]

    def _lists(self, name: str, each: str, inner: str) -> Iterator[list[tuple[object, str]]]:
        for values, place in self._items(name, each):
            if not isinstance(values, list) or not values:
                raise BadSuite(place, f"This must be a list, in brackets, of at least one {inner}.")
            yield [(value, f"{place}, {inner} {n}") for n, value in enumerate(values, 1)]

    def _items(self, name: str, each: str) -> list[tuple[object, str]]:
        values = self._get(name, [])
        if not isinstance(values, list):
            raise BadSuite(self.place, f'"{name}" must be a list.')
        return [(value, f"{self.place}, {each} {n}") for n, value in enumerate(values, 1)]

    def _get(self, name: str, default: object) -> object:
        if name not in self.fields and default is None:
            raise BadSuite(self.place, f'"{name}" is missing.')
        return self.fields.get(name, default)


def find_suite(name: str) -> Path:
    shipped = {file.stem: file for file in _SHIPPED.glob("*.json")}
    if Path(name).is_file():
        return Path(name)
    if name in shipped:
        return shipped[name]
    raise BadSuite(name, f"There is no such file. Built in: {', '.join(sorted(shipped))}.")


def read_json(file: Path) -> Record:
    return Record(_parse(_read(file), file, 1), str(file))


def read_json_lines(file: Path) -> list[Record]:
    # Not splitlines, which also breaks at separators that JSON allows inside a string.
    lines = enumerate(_read(file).split("\n"), 1)
    return [Record(_parse(text, file, n), f"{file}, line {n}") for n, text in lines if text.strip()]


def _read(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except OSError as error:
        raise BadSuite(file, f"{error.strerror}.") from None
    except Unreadable as cause:
        raise BadSuite(file, str(cause)) from None


def _parse(text: str, file: Path, first_line: int) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{file}, line {first_line + error.lineno - 1}, column {error.colno}"
        raise BadSuite(place, f"This is not valid JSON ({error.msg}).") from None


def _is_text(value: object) -> bool:
    """Whole numbers will do, since exports often have them as ids."""
    return type(value) in (str, int)
