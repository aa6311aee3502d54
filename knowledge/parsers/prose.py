"""Running text in any format: how wrapped lines are joined, and how a link is written."""

import re
from collections.abc import Iterable

# Chinese and Japanese put no spaces between words. Korean does, so Hangul is not listed.
UNSPACED = re.compile("[\u2e80-\u312f\u31f0-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]")
LIST_MARKER = re.compile(
    r"^\s*(?:[•◦▪▫■□●○‣⁃・➢►✓☐]|(?:[-*+–·]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\[[ xX\d]\])\s)"
)

_SENTENCE_ENDS = tuple(".!?:…。！？：؟।")
_CLOSERS = " \"'”’»)]）」』"

_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


def ends_sentence(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(_SENTENCE_ENDS)


def join_wrapped(lines: Iterable[str]) -> str:
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts and _needs_space(parts[-1], line):
            parts.append(" ")
        parts.append(line)
    return "".join(parts).replace("\N{SOFT HYPHEN}", "")


def _needs_space(before: str, after: str) -> bool:
    if before[-1] in "-—\N{SOFT HYPHEN}" and before[-2:-1].isalnum():
        return False
    return not (UNSPACED.match(before[-1]) and UNSPACED.match(after[0]))


def with_address(text: str, address: str) -> str:
    """Adds the address if it leads outside the document and the text does not already say it."""
    bare = re.sub(r"^(?:https?://|mailto:)", "", address)
    if bare == address or not text.strip() or bare.rstrip("/") in text:
        return text
    return f"{text.rstrip()} ({address.removeprefix('mailto:')}){text[len(text.rstrip()) :]}"


def field_address(instruction: str) -> str:
    """The address in a word processor's field, if it is a hyperlink."""
    found = _FIELD.match(instruction)
    return found[1] if found else ""
