"""Formatting that changes what text means, written out so that plain text keeps it."""

import re
from collections.abc import Iterable
from itertools import groupby

from knowledge.parsers.symbols import in_font

_SENTENCE = re.compile(r"\S(?:.*?(?:[.!?](?=\s)|[。！？])|.*\S|)")
_POWER = re.compile(r"[-−–+]?\d+(?:[.,]\d+)?")


class Struck(str):
    __slots__ = ()


class Raised(str):
    __slots__ = ()


def run(text: str, font: str = "", is_struck: bool = False, is_raised: bool = False) -> str:
    """A piece for `join_runs`."""
    text = in_font(text, font)
    return Struck(text) if is_struck else Raised(text) if is_raised else text


def join_runs(runs: Iterable[str]) -> str:
    """Programs cut text into runs anywhere, so those that are alike are marked as one."""
    parts = []
    for kind, alike in groupby(filter(None, runs), key=type):
        text = "".join(alike)
        if kind is Struck:
            # Sentence by sentence, since an answer may quote only one.
            text = _SENTENCE.sub(r"[struck out: \g<0>]", text)
        elif kind is Raised and _POWER.fullmatch(text.rstrip()):
            text = f"^{text}"  # Otherwise 10² would read as 102.
        parts.append(text)
    return "".join(parts)
