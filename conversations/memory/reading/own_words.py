"""Tells what people say from what they quote, by its marks alone."""

import re

_STRAIGHT = str.maketrans("’‘“”„«»「」", '\'\'"""""""')
# A word or two in quotation marks is a name.
_QUOTED = re.compile(
    r'```.*?(?:```|\Z)|^>[^\n]*|"(?=(?:[^"\s]+ ){2})[^"]*"', re.DOTALL | re.MULTILINE
)


def straightened(text: str) -> str:
    """Plain quotation marks, with every character left in its place."""
    return text.translate(_STRAIGHT)


def own_words(message: str) -> str:
    """What is kept stays in its place, so that quotes can be cut from the message."""
    return _QUOTED.sub(lambda found: "\0" * len(found[0]), straightened(message))


def as_said(quote: str, message: str) -> str:
    """The message's own spelling of a quote. Empty if it is not there, or is all quotation."""
    words = straightened(quote).strip(" .…").split()
    pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    own = own_words(message)
    for found in pattern.finditer(straightened(message)) if words else ():
        if own[found.start() : found.end()].strip("\0"):
            return message[found.start() : found.end()]
    return ""
