"""Turns bytes into text, whatever encoding they were saved in."""

import re
import unicodedata

import chardet
from chardet.output_names import PREFERRED_SUPERSET
from chardet.registry import CJK_SUPERSETS, REGISTRY, lookup_encoding

from knowledge.parsers.types import Unreadable
from ragchat.base.text import clean_text

_UNICODE = [
    f"utf-{form}" for form in ("8", "8-sig", "16", "16-le", "16-be", "32", "32-le", "32-be")
]
# With rarer code pages among the candidates, a price list's € is taken for a Hebrew letter.
_USUAL_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
_USUAL = [
    *(name for name, encoding in REGISTRY.items() if encoding.era & _USUAL_ERAS),
    *("mac-roman", "cp850", "cp852", "cp866"),
]
# Programs that name one of these standards use the larger Windows version of it.
_SUPERSETS = {**PREFERRED_SUPERSET, **CJK_SUPERSETS}

TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_INVISIBLE = re.compile("[\ufeff\ufffe\uffff\u200b]")
_UNICODE_LINE_BREAK = re.compile("[\x85\u2028\u2029]")


def decode(data: bytes, charset: str = "") -> str:
    """The text as it was saved, or `Unreadable` if the bytes are not text.

    chardet itself reads what HTML and XML declare. `charset` is for a label that comes from
    outside the bytes, as in an email, and gives way only to bytes that are plainly Unicode.
    """
    named = lookup_encoding(charset)
    # Mailers say "ASCII" when they do not know.
    declared = _SUPERSETS.get(named, named) if named and named != "ascii" else None
    encoding = chardet.detect(
        data,
        max_bytes=len(data) or 1,  # The first accent can come anywhere.
        prefer_superset=True,
        include_encodings=[declared, *_UNICODE] if declared else _USUAL,
        no_match_encoding=declared,
    )["encoding"]
    if not encoding:
        raise Unreadable(
            "This file is not text, or its encoding could not be recognised. "
            "Open it in the program that made it and save it as UTF-8 text."
        )
    return data.decode(encoding, errors="replace")


def tidy(text: str) -> str:
    """Drops what cannot be seen, and spells each accent, space and line break in one way."""
    text = _INVISIBLE.sub("", TERMINAL_COLOUR.sub("", text))
    text = clean_text(_UNICODE_LINE_BREAK.sub("\n", text))
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def without_fence(text: str) -> str:
    """Data copied from a chat or a README often comes inside a Markdown code fence."""
    fenced = re.fullmatch(r"\s*```\w* *\n(.*)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text
