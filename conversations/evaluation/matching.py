"""Whether a text holds a suite's expected words, as a reader would judge it."""

import math
import re

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_LINE_MARKS = re.compile(r"^[ >#]+", re.MULTILINE)
# Not a full stop or a plain space, which as often mark a fraction or part two numbers.
_THOUSANDS = re.compile(r"(?<=\d)[,'\u00a0\u2009\u202f](?=\d{3}(?!\d))")
_SAME_TO_A_READER = str.maketrans("‘’“”", "''\"\"", "*`_~")


def holds(text: str, words: str) -> bool:
    """A number has to be whole: "25 days" does not hold "5 days"."""
    return position(text, words) < math.inf


def position(text: str, words: str) -> float:
    """Where the words first stand, to compare with other words. Infinite if they do not."""
    pattern = rf"(?!(?<=\d)\d){re.escape(plain(words))}(?!(?<=\d)\d)"
    rendered = _ESCAPE.sub(r"\1", _LINK.sub(r"\1", _LINE_MARKS.sub("", text)))
    # As written too, since the words may be an address or a path with backslashes.
    found = re.search(pattern, plain(rendered)) or re.search(pattern, plain(text))
    return found.start() if found else math.inf


def plain(text: str) -> str:
    return " ".join(_THOUSANDS.sub("", text.translate(_SAME_TO_A_READER)).casefold().split())
