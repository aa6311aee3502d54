"""Finds the days that English text names. Days are UTC's, as a person's zone is not known."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_MONTH_NUMBER = {name[:3]: n for n, name in enumerate(_MONTHS.split(), 1)}
_COUNTS = {"a": 1, "couple": 2, "few": 3} | {w: n for n, w in enumerate(_NUMBERS.split(), 1)}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_YEARS_BACK = 10

_MONTH = "|".join([*_MONTHS.split(), "sept", *_MONTH_NUMBER])
_YEAR = r"(?:19|20)\d\d"
_DATES = re.compile(
    rf"""\b(?:
      (?P<iso>{_YEAR}-\d\d-\d\d)
    | (?:(?P<lead>in|during|of|last|this|since|early|late|mid)[ -])?
      (?:(?P<day>\d\d?)(?:st|nd|rd|th)?[ ](?:of[ ])?)?
      (?P<month>{_MONTH})
      (?:\.?[ ](?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?
      (?:(?:,[ ]?|[ ](?:of[ ])?)(?P<year>{_YEAR}))?
    | (?:in|during|of)[ ](?P<whole_year>{_YEAR})(?!-\d)
    | (?P<count>\d{{1,2}}|{"|".join(_COUNTS)})[ ](?:of[ ])?(?P<units>day|week|month|year)s?[ ]ago
    | (?P<which>last|past|this|next)[ ](?P<unit>weekend|week|month|year)
    | (?:last|on)[ ](?P<weekday>{_WEEKDAYS.replace(" ", "|")})
    | (?P<near>day[ ]before[ ]yesterday|yesterday|last[ ]night|tomorrow|today|tonight
        |this[ ](?:morning|afternoon|evening))
    )\b""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_NEAR = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_STEPS = {"last": -1, "past": -1, "this": 0, "next": 1}


class Period(NamedTuple):
    first: date
    last: date


def periods_in(text: str, today: date) -> list[list[Period]]:
    """For each date named, what it may mean, the latest first: "in March" is any March."""
    found = []
    for match in _DATES.finditer(text.lower()):
        with suppress(ValueError, OverflowError):  # 31 June, or beyond the calendar
            found.append(list(_readings(match, today)))
    return [readings for readings in found if readings]


def without_relative_dates(text: str) -> str:
    """Less the likes of "yesterday", which meant another day whenever it was said before."""
    return _DATES.sub(lambda m: " " if m["count"] or m["unit"] or m["near"] else m[0], text)


def _readings(match: re.Match[str], today: date) -> Iterator[Period]:
    if match["month"]:
        yield from _in_month(match, today)
    elif match["iso"]:
        yield _around(date.fromisoformat(match["iso"]))
    elif match["whole_year"]:
        yield _year(int(match["whole_year"]))
    elif match["count"]:
        count, days = _COUNTS.get(match["count"]) or int(match["count"]), _DAYS_IN[match["units"]]
        vague = match["count"] in ("couple", "few")
        yield _around(today - timedelta(count * days), days if vague else (days + 1) // 2 - 1)
    elif match["unit"]:
        period = _stepped(match["unit"], _STEPS[match["which"]], today)
        yield period._replace(last=today) if match["which"] == "past" else period
    elif match["weekday"]:
        since = (today.weekday() - _WEEKDAYS.split().index(match["weekday"])) % 7
        yield _around(today - timedelta(since or 7))
    else:
        yield _around(today + timedelta(_NEAR.get(match["near"], 0)))


def _in_month(match: re.Match[str], today: date) -> Iterator[Period]:
    month, day = _MONTH_NUMBER[match["month"][:3]], int(match["day"] or match["day_after"] or 0)
    if match["year"]:
        years = [int(match["year"])]
    elif day or (match["lead"] and match["month"] in _MONTHS.split()):
        latest = today.year - (month > today.month and match["lead"] != "this")
        years = list(range(latest, latest - _YEARS_BACK, -1))
    else:
        return  # by themselves, "may", "march" and "April" are as likely to be other things
    for year in years:
        whole = _month(year, month)
        if day <= whole.last.day:
            yield _around(date(year, month, day)) if day else whole


def _stepped(unit: str, step: int, today: date) -> Period:
    if unit == "year":
        return _year(today.year + step)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
        return _month(year, month + 1)
    monday = today + timedelta(7 * step - today.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _around(day: date, days: int = 0) -> Period:
    return Period(day - timedelta(days), day + timedelta(days))


def _month(year: int, month: int) -> Period:
    return Period(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), date(year, 12, 31))
