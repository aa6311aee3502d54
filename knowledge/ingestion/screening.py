"""Finds card numbers, national ids and secret keys in a document, by shape and checksum."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

from knowledge.models import Document
from knowledge.parsers import as_text
from knowledge.parsers.types import Parsed
from ragchat.base.checksums import passes_luhn

CARD, NATIONAL_ID, KEY = "card number", "national id", "secret key"

_ISSUER = r"(?=4|5[1-5]|2[2-7]|3[04-8]|6011|6[245])"
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}")
_SPECIMENS = {"123456789", "AB123456C", "12345678Z"}  # as forms print them
_BY_CHANCE = 0.4  # of a column of order numbers, a tenth would pass a checksum


def _is_card(digits: str) -> bool:
    return (len(digits) == 16 or digits[0] == "3") and passes_luhn(digits)


def _is_spanish(number: str) -> bool:
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(number[:8]) % 23] == number[8]


def _is_french(digits: str) -> bool:
    return 97 - int(digits[:13]) % 97 == int(digits[13:])


def _is_chinese(number: str) -> bool:
    weighted = sum(int(digit) * 2 ** (17 - place) for place, digit in enumerate(number[:17]))
    return "10X98765432"[weighted % 11] == number[17]


def _is_brazilian(digits: str) -> bool:
    def check(length: int) -> int:
        return sum(int(d) * (length + 1 - n) for n, d in enumerate(digits[:length])) * 10 % 11 % 10

    return len(set(digits)) > 1 and digits[9:] == f"{check(9)}{check(10)}"


def _is_finnish(number: str) -> bool:
    return "0123456789ABCDEFHJKLMNPRSTUVWXY"[int(number[:6] + number[-4:-1]) % 31] == number[-1]


def _is_random(key: str) -> bool:
    """Unlike a manual's "xxxxxxxx" or "your-key-here"."""
    is_varied = len(set(key[-16:])) > 8 and bool(re.search(r"\d", key[4:]) or key.isupper())
    return is_varied and "example" not in key.lower()


_DAY, _MONTH = r"(?:0[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])"
# Each check is given the match without its spaces, hyphens and points.
_SHAPES: list[tuple[str, str, Callable[[str], bool]]] = [
    (CARD, _ISSUER + r"\d{4}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})", _is_card),
    (NATIONAL_ID, r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}", bool),  # United States
    (NATIONAL_ID, r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]( ?)\d\d\1\d\d\1\d\d\1[A-D]", bool),  # UK
    (NATIONAL_ID, r"[A-Z]{6}\d\d[A-EHLMPRST][0-7]\d[A-Z]\d{3}[A-Z]", bool),  # Italy
    (NATIONAL_ID, r"\d{8}-?[A-Z]", _is_spanish),
    (NATIONAL_ID, rf"[12] ?\d\d ?{_MONTH} ?\d\d(?: ?\d{{3}}){{2}} ?\d\d", _is_french),
    (NATIONAL_ID, rf"\d\d{_MONTH}{_DAY}-\d{{4}}", passes_luhn),  # Sweden
    (NATIONAL_ID, rf"{_DAY}{_MONTH}\d\d[-A]\d{{3}}[0-9A-Y]", _is_finnish),
    (NATIONAL_ID, r"\d{3}\.\d{3}\.\d{3}-\d\d", _is_brazilian),
    (NATIONAL_ID, rf"[1-8]\d{{5}}(?:19|20)\d\d{_MONTH}{_DAY}\d{{3}}[\dX]", _is_chinese),
    (KEY, r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^-]{0,20}?[\w+/]{40,}", bool),
    (KEY, r"A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|gh[pousr]_\w{36}|github_pat_\w{60,90}", _is_random),
    (KEY, r"(?:[sr]k_live_|sk-|glpat-|xox[bp]-|hf_|npm_)(?=[\w-]*[A-Z])[\w-]{20,200}", _is_random),
]
_PATTERNS = [
    (kind, re.compile(rf"(?<![\w/-])(?<!\d\.)(?:{shape})(?![\w-]|\.\d)", re.ASCII), check)
    for kind, shape, check in _SHAPES
]


def screened(parsed: Parsed) -> dict[str, Any]:
    """The fields of its document."""
    text, findings = unicodedata.normalize("NFKC", as_text(parsed)), Counter[str]()
    for kind, pattern, check in _PATTERNS:
        found = pattern.finditer(_IBAN.sub("", text) if kind == CARD else text)
        shaped = {re.sub("[ .-]", "", each[0]) for each in found} - _SPECIMENS
        passing = sum(map(check, shaped))
        if passing and (kind == KEY or passing >= _BY_CHANCE * len(shaped)):
            findings[kind] += passing
    return {"findings": dict(findings), "held": bool(findings)}


def warning_about(document: Document) -> str:
    if not document.held:
        return document.warning
    counts = (document.findings or {}).items()
    found = ", ".join(f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in counts)
    held = f"It seems to have {found}, so it is held from members until staff confirm it."
    return f"{held} {document.warning}".strip()
