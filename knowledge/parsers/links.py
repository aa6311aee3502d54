"""Writes a hyperlink as text."""

import re

_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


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
