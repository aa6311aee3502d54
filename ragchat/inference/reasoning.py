"""Separates a streamed answer from the reasoning that some models write into it."""

import re
from dataclasses import dataclass

_OPEN = "<think>"
_CLOSE = "</think>"
_CLOSING = {
    _OPEN: _CLOSE,
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "[THINK]": "[/THINK]",
}
_TAGS = (*_CLOSING, _CLOSE)
_TAG = re.compile("|".join(map(re.escape, _TAGS)))
_FENCE = re.compile(r"^[ \t]*(?:```[^`\n]*|~~~.*)$", re.MULTILINE)
_BACKTICKS = re.compile("`+")


@dataclass(frozen=True)
class Retract:
    """Discard all text so far: it turned out to be reasoning."""


class ReasoningFilter:
    """Filters one answer. The text that remains does not depend on how it was split.

    Some chat templates put the opening tag in the prompt, so only the closing one arrives.
    `expect_unopened` holds text back for it, and `saw_unopened` tells whether it came.
    """

    def __init__(self, *, expect_unopened: bool = False) -> None:
        self.saw_unopened = False
        self.text = ""  # the answer so far
        self._expect_unopened = expect_unopened
        self._may_be_unopened = True
        self._has_reasoned = False
        self._opened = ""  # the tag of the reasoning that is being read
        self._unread = ""
        self._shown = 0

    def feed(self, text: str) -> list[str | Retract]:
        self._unread += text
        was_retractable = self._shown and not self.saw_unopened
        while self._skip_reasoning() and (tag := _TAG.search(self._unread)):
            self._keep(tag.start())
            self._read_tag(tag[0])
        if not self._opened:
            self._keep(_start_of_partial_tag(self._unread))
        retractions = [Retract()] if was_retractable and self.saw_unopened else []
        return [] if self._is_holding_back() else [*retractions, *self._release()]

    def finish(self, *, is_cut_short: bool = False) -> list[str]:
        # A tag within a line that is never closed was only mentioned.
        if not self._opened or not (is_cut_short or self._is_at_line_start()):
            self._keep(len(self._unread))
        return self._release()

    def _skip_reasoning(self) -> bool:
        """False while its end is still to come."""
        if self._opened:
            _, closing, after = self._unread.partition(_CLOSING[self._opened])
            if closing:
                self._opened, self._unread = "", after
        return not self._opened

    def _read_tag(self, tag: str) -> None:
        if tag != _CLOSE and self._opens_reasoning():
            self._opened, self._has_reasoned, self._may_be_unopened = tag, True, False
        elif tag == _CLOSE and self._ends_unopened_reasoning():
            self.text, self._shown, self._unread = "", 0, self._unread.removeprefix(tag)
            self.saw_unopened = self._has_reasoned = True
        else:
            self._keep(len(tag))
        self._may_be_unopened &= tag != _CLOSE

    def _opens_reasoning(self) -> bool:
        if self.text and (self._is_holding_back() or _ends_in_code(self.text)):
            return False
        return self._has_reasoned or self._is_at_line_start()

    def _ends_unopened_reasoning(self) -> bool:
        is_mentioned = _OPEN in self.text or _ends_in_code(self.text)
        return self._may_be_unopened and (self._expect_unopened or not is_mentioned)

    def _is_holding_back(self) -> bool:
        return self._expect_unopened and self._may_be_unopened

    def _is_at_line_start(self) -> bool:
        return self.text[-1:] in ("", "\n")

    def _keep(self, length: int) -> None:
        kept, self._unread = self._unread[:length], self._unread[length:]
        self.text += kept if self.text else kept.lstrip()

    def _release(self) -> list[str]:
        new, self._shown = self.text[self._shown :], len(self.text)
        return [new] if new else []


def _start_of_partial_tag(text: str) -> int:
    start = max(text.rfind("<"), text.rfind("["))
    is_partial = start >= 0 and any(tag.startswith(text[start:]) for tag in _TAGS)
    return start if is_partial else len(text)


def _ends_in_code(text: str) -> bool:
    line = text.rpartition("\n")[2]
    in_block = len(_FENCE.findall(text)) % 2 == 1 or line.startswith(("    ", "\t"))
    return in_block or len(_BACKTICKS.findall(line)) % 2 == 1
