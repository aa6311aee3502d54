"""Tells a word broken at the end of a line from one that is always written with a hyphen."""

import re
from collections.abc import Iterable

from knowledge.parsers.wrapping import join_wrapped

_HYPHENATED_PREFIXES = {"half", "non", "self", "well"}
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_BROKEN_WORD = re.compile(r"\b([^\W\d]+(?:-[^\W\d]+)*)-\n([^\W\d]+)")


class Vocabulary:
    """The document is its own dictionary, which works in any language."""

    def __init__(self, lines: Iterable[str]) -> None:
        text = _BROKEN_WORD.sub(" ", "\n".join(lines).lower())
        self._words = {word[0] for word in _WORD.finditer(text)}

    def join(self, lines: list[str]) -> str:
        return join_wrapped(_BROKEN_WORD.sub(self._mend, "\n".join(lines)).split("\n"))

    def _mend(self, broken: re.Match[str]) -> str:
        start, end = broken.groups()
        return f"{start}-{end}" if self._has_hyphen(start, end) else start + end

    def _has_hyphen(self, start: str, end: str) -> bool:
        if f"{start}-{end}".lower() in self._words:
            return True
        if f"{start}{end}".lower() in self._words:
            return False
        if start.lower() in _HYPHENATED_PREFIXES:
            return True
        if "-" in start or len(start) == 1 or start[-1].isupper() != end[0].isupper():
            return True
        return all(len(half) > 2 and half.lower() in self._words for half in (start, end))
