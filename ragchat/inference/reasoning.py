"""Separates a streamed answer from the reasoning that some models write before it."""

import re
from dataclasses import dataclass
from enum import Enum, auto

_OPEN = "<think>"
_CLOSE = "</think>"
_FENCE = re.compile(r"^[ \t]*(?:```[^`\n]*|~~~.*)$", re.MULTILINE)
_BACKTICKS = re.compile("`+")


@dataclass(frozen=True)
class Retract:
    """Discard all text so far: it turned out to be reasoning."""


class _State(Enum):
    START = auto()
    REASONING = auto()
    PROBABLY_REASONING = auto()
    PROBABLY_ANSWER = auto()
    ANSWER = auto()


class ReasoningFilter:
    """Filters one answer. The text that remains does not depend on how it was split.

    Some chat templates put the opening tag in the prompt, so only the closing one arrives.
    `expect_unopened` holds text back for it, and `saw_unopened` tells whether it came.
    """

    def __init__(self, *, expect_unopened: bool = False) -> None:
        self.saw_unopened = False
        self._expect_unopened = expect_unopened
        self._state = _State.START
        self._held = ""
        self._shown: list[str] = []

    def feed(self, text: str) -> list[str | Retract]:
        self._held += text
        if self._state is _State.START:
            self._read_start()
        retractions = self._read_closing_tag() if _CLOSE in self._held else []
        if self._state is _State.ANSWER:
            return [*retractions, *self._release(len(self._held))]
        if self._state is _State.PROBABLY_ANSWER:
            return [*self._release(_start_of_partial_tag(self._held))]
        return []

    def finish(self) -> list[str]:
        return [] if self._state is _State.REASONING else self._release(len(self._held))

    def _read_start(self) -> None:
        self._held = self._held.lstrip()
        if self._held.startswith(_OPEN):
            self._state = _State.REASONING
        elif not _OPEN.startswith(self._held):
            expected = self._expect_unopened
            self._state = _State.PROBABLY_REASONING if expected else _State.PROBABLY_ANSWER

    def _read_closing_tag(self) -> list[Retract]:
        state, self._state = self._state, _State.ANSWER
        before, _, after = self._held.partition(_CLOSE)
        if state is _State.ANSWER:
            return []
        if state is _State.PROBABLY_ANSWER and _quotes_next_tag("".join(self._shown) + before):
            return []
        self.saw_unopened = state is not _State.REASONING
        retractions = [Retract()] if self._shown else []
        self._held, self._shown = after, []
        return retractions

    def _release(self, length: int) -> list[str]:
        text, self._held = self._held[:length], self._held[length:]
        if not self._shown:
            text = text.lstrip()
        if not text:
            return []
        self._shown.append(text)
        return [text]


def _start_of_partial_tag(text: str) -> int:
    start = text.rfind("<")
    return start if start >= 0 and _CLOSE.startswith(text[start:]) else len(text)


def _quotes_next_tag(text: str) -> bool:
    """Whether a closing tag after this text is in code, or pairs with a mentioned opening one."""
    in_block = len(_FENCE.findall(text)) % 2 == 1
    in_span = len(_BACKTICKS.findall(text.rpartition("\n")[2])) % 2 == 1
    return in_block or in_span or _OPEN in text
