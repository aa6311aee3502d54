"""Reads a column's figures and dates. How one is meant can often be told only from the rest."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

_FIGURE = re.compile(
    r"(?P<before>[^\w\s]{0,3} ?(?:[A-Z]{1,3}\$|[A-Za-z]{2,3}\.? )?[^\w\s]{0,2})"
    r"(?P<digits>\d[\d.,'’ ]*)(?P<after>\D{0,10})"
)
_DECIMAL_COMMA = re.compile(r",(?:\d{1,2}|\d{4,})(?![\d.,])|\.\d{3}[.,]\d")
_EUROS = re.compile(r"(?:€ ?)?-?[1-9]\d{0,2}(\.\d{3})?(?: ?€)?")
_TIME = re.compile(r"[ T]\d\d?:\d\d.*")
_DATE_FORMATS = [
    f"{first} {year}"
    for year in ("%Y", "%y")
    for first in ("%d %m", "%m %d", "%d %b", "%d %B", "%b %d", "%B %d")
]
_ISO = "%Y %m %d"
_SAMPLE = 200


class Figure(NamedTuple):
    value: Decimal
    unit: str  # whatever stands beside it, such as £, kg or M


class Column:
    def __init__(self, cells: Sequence[str]) -> None:
        cells = list(dict.fromkeys(filter(None, cells)))
        self._point = "," if _has_decimal_commas(cells) else "."
        sample = cells[:: len(cells) // _SAMPLE + 1]
        fits = {each: sum(bool(_date(c, each)) for c in sample) for each in (_ISO, *_DATE_FORMATS)}
        best = max(fits, key=fits.__getitem__)
        self.date_format = best if fits[best] > len(sample) / 2 else ""

    def figure(self, cell: str) -> Figure | None:
        return None if self.date_format else _figure(cell, self._point)

    def in_order(self, cell: str) -> Decimal | date | None:
        if self.date_format:
            return _date(cell, self.date_format) or _date(cell, _ISO)
        return figure.value if (figure := self.figure(cell)) else None

    def wanted(self, text: str) -> Decimal | date | None:
        """A model may write 1200.5 whatever the table's own way."""
        is_plain = not self.date_format and re.fullmatch(r"-?\d+(?:\.\d{1,2})?", text)
        return Decimal(text) if is_plain else self.in_order(text)


def _has_decimal_commas(cells: Sequence[str]) -> bool:
    euros = [_EUROS.fullmatch(cell) for cell in cells if "€" in cell]
    # Beside "300 €", "1.200 €" is over a thousand.
    are_whole = all(euros) and {bool(each and each[1]) for each in euros} == {True, False}
    return are_whole or any(map(_DECIMAL_COMMA.search, cells))


def _figure(text: str, point: str) -> Figure | None:
    if not (found := _FIGURE.fullmatch(text)):
        return None
    whole, *fraction = found["digits"].strip("., ").split(point)
    if len(fraction) > 1 or not "".join(fraction or "0").isdecimal():
        return None
    is_negative = re.search("[-−(]", found["before"]) or found["after"] == "-"
    value = Decimal(".".join(["-" * bool(is_negative) + re.sub(r"\D", "", whole), *fraction]))
    return Figure(value, re.sub(r"[-−+() ]", "", found["before"] + found["after"]))


def _date(text: str, form: str) -> date | None:
    parts = re.findall(r"[^\W_]+", _TIME.sub("", text))
    try:
        return datetime.strptime(" ".join(parts), form).date() if len(parts) == 3 else None
    except ValueError:
        return None
