"""What a document says of itself: the language that it is in, and its date."""

import calendar
import re
from collections.abc import Sequence

import chardet
from django.utils import timezone

_SAMPLE = 6000  # characters
_WORDS_TO_TELL = 9
_ACCENTED_WORDS_TO_TELL = 3
_LATIN_LETTER = re.compile("[a-zA-Z]")
_OTHER_LETTER = re.compile(r"[^\W\d\x00-\u024f]")
_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?![^\s.,;?!])")
_OPENING_LINES = 5
_LONGEST_DATE_LINE = 100  # a date in running text is seldom the document's own
_MONTHS = [name.lower() for name in calendar.month_abbr]
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_NAMED_MONTH = rf"(?<![a-z])(?P<month>{'|'.join([*calendar.month_name[1:], *_MONTHS[1:]])})"
_DATES = [
    re.compile(pattern + r"(?!\d)", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_YEAR}[-_./](?P<month>0[1-9]|1[0-2])(?:[-_./](?P<day>[0-3]\d))?",
        rf"{_NAMED_MONTH}\.? (?P<day>[0-3]?\d)\w{{0,2}}, {_YEAR}",
        rf"(?:(?<!\d)(?P<day>[0-3]?\d)\w{{0,2}}\.? )?{_NAMED_MONTH}[-_., ]+{_YEAR}",
        rf"\d\d?[./]\d\d?[./]{_YEAR}",  # which of the two is the month is not known
    )
]


def language_of(texts: Sequence[str]) -> str:
    """As a code such as "de"; empty if there is too little prose to tell."""
    sample = "\n".join(texts[:20])[:_SAMPLE]
    guess = chardet.detect(sample.encode())["language"] or ""
    if guess == "en" or len(_OTHER_LETTER.findall(sample)) > len(_LATIN_LETTER.findall(sample)) / 4:
        return guess
    # chardet always names a language, and for names, figures or a few words it is any at all.
    words = {word for word in _WORD.findall(sample) if word.islower()}
    needed = _WORDS_TO_TELL if all(map(str.isascii, words)) else _ACCENTED_WORDS_TO_TELL
    return guess if len(words) >= needed else ""


def date_of(filename: str, title: str, texts: Sequence[str]) -> str:
    """As exact as it is given, so "2026", "2026-01" or "2026-01-05"; or else empty."""
    lines = "\n".join([title, *texts[:2]]).splitlines()
    opening = [line for line in lines if line][:_OPENING_LINES]
    is_no_row = [line for line in opening if len(line) <= _LONGEST_DATE_LINE and "; " not in line]
    # The others are of what it replaces, or of when it is to be reviewed.
    today = timezone.localdate().isoformat()
    stated = max((day for day in map(_first_date, is_no_row) if day <= today), default="")
    year = re.search(rf"(?<![^\W_]){_YEAR}(?![^\W_])", filename)
    named = _first_date(filename) or (year[0] if year else "")
    return stated if stated.startswith(named) else named


def _first_date(text: str) -> str:
    found = [match for pattern in _DATES if (match := pattern.search(text))]
    if not found:
        return ""
    parts = min(found, key=re.Match.start).groupdict()
    month = (parts.get("month") or "").lower()[:3]
    numbers = [_MONTHS.index(month) if month.isalpha() else month, parts.get("day")]
    return "-".join([parts["year"], *(f"{int(n):02}" for n in numbers if n)])
