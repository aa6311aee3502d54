"""Artifacts, canvases and written files. An export holds each as it began, and then its edits."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import re2

from conversations.transfer.imports.products.markup import LONGEST_LABEL, titled, with_formulas

# Of a conversation. A short edit stands for a whole new version, so a small file could fill a disk.
MAX_CHARACTERS = 32_000_000
_GROUP = re.compile(r"\\(?:g<(\d)>|(\d))")
# Other work, in characters.
_ENTRY_COST, _PATTERN_COST = 100, 10_000
_OPTIONS = re2.Options()
_OPTIONS.log_errors = False  # it would log the pattern, which is people's text
_OPTIONS.max_mem = 2**20


@dataclass(frozen=True)
class Draft:
    id: str
    text: str
    title: str = ""  # without one, it is a new version of the draft with this id
    language: str | None = None  # None for prose

    def shown(self) -> str:
        text = with_formulas(self.text) if self.language is None else self.text
        return titled(self.title, text, self.language)


@dataclass(frozen=True)
class Edit:
    id: str  # empty for the latest draft
    old: str
    new: str
    is_pattern: bool = False
    everywhere: bool = False


Drafts = Mapping[str, Draft]  # on one branch, with the latest last


class Replay:
    """Writes out the answers of one conversation."""

    def __init__(self) -> None:
        self.unplaced = 0  # edits that are shown by themselves
        self._room = MAX_CHARACTERS

    def answer(self, parts: Sequence[str | Draft | Edit], before: Drafts) -> tuple[str, Drafts]:
        """Shows each draft that it touches once, as it left it."""
        if all(isinstance(part, str) for part in parts):
            return _joined(parts), before
        drafts = dict(before) if self._spend(_ENTRY_COST * len(before)) else {}
        shown: dict[int | str, str | Draft] = {}
        for place, part in enumerate(parts):
            if isinstance(part, str):
                shown[place] = part
                continue
            key = part.id or next(reversed(drafts), "")
            old = drafts.get(key)
            if isinstance(part, Draft):
                new = replace(old, text=part.text) if old and not part.title else part
            elif old and (text := self._edited(old.text, part)) is not None:
                new = replace(old, text=text)
            else:
                self.unplaced += 1
                title = f"A change to {old.title[:LONGEST_LABEL] if old else 'an earlier text'}"
                shown[place] = titled(title, part.new, old.language if old else "")
                continue
            drafts.pop(key, None)
            drafts[key] = shown[key] = new
        return _joined(list(shown.values())), drafts

    def _edited(self, text: str, edit: Edit) -> str | None:
        pieces, end = [], 0
        if not self._spend(len(text) + _PATTERN_COST * edit.is_pattern):
            return None
        for start, stop, new in self._matches(text, edit):
            pieces += [text[end:start], new]
            end = stop
            # Each search may read on to the end of the text.
            if not self._spend(len(new) + (len(text) - stop) // 10):
                return None
            if not edit.everywhere or stop == len(text):
                break
        return "".join([*pieces, text[end:]]) if pieces else None

    def _matches(self, text: str, edit: Edit) -> Iterator[tuple[int, int, str]]:
        if not edit.is_pattern:
            if edit.old and (start := text.find(edit.old)) >= 0:
                yield start, start + len(edit.old), edit.new
            return
        # The pattern comes from the file, and RE2 never backtracks.
        try:
            pattern = re2.compile(f"(?ms){edit.old}", _OPTIONS)
        except re2.error:
            return
        if self._spend(len(text) * pattern.programsize // 100):
            for found in pattern.finditer(text):
                yield found.start(), found.end(), self._expanded(edit.new, found)

    def _expanded(self, new: str, found: Any) -> str:
        """Only groups: any other backslash is likelier to be code or a formula."""
        groups = (found.group(), *found.groups(""))

        def filled(reference: re.Match[str]) -> str:
            number = int(reference[1] or reference[2])
            is_group = 0 < number < len(groups) and self._spend(len(groups[number]))
            return str(groups[number]) if is_group else reference[0]

        return _GROUP.sub(filled, new)

    def _spend(self, characters: int) -> bool:
        self._room -= characters
        return self._room >= 0


def _joined(parts: Sequence[object]) -> str:
    texts = (part.shown() if isinstance(part, Draft) else str(part) for part in parts)
    return "\n\n".join(filter(None, map(str.strip, texts)))
