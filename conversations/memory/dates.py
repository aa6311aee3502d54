"""The one grammar of dates in English text. Days are UTC's, as a person's zone is not known."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_MONTH_NUMBER = {name[:3]: n for n, name in enumerate(MONTHS, 1)}
_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3} | {w: n for n, w in enumerate(NUMBERS, 1)}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_NEAR = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_STEPS = {"last": -1, "past": -1, "this": 0, "the": 0, "next": 1}
_YEARS_BACK = 10

_COUNT, _YEAR = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)})", r"(?:19|20)\d\d"
_DATES = re.compile(
    rf"""\b(?:
      (?P<iso>{_YEAR}-\d\d-\d\d)
    | (?P<near>day[ ]before[ ]yesterday|yesterday|last[ ]night|tomorrow|today|tonight
        |this[ ](?:morning|afternoon|evening))
    | (?P<which>last|past|this|next|(?<=end[ ]of[ ])the)[ ](?P<unit>weekend|week|month|year)
    | (?P<ahead>in[ ](?={_COUNT}[ ])|for[ ](?:the[ ]next|another)[ ])?
      (?:(?P<count>{_COUNT})[ ](?:of[ ])?)?(?P<units>day|week|month|year)s?
      (?(ahead)(?![ ]ago)|[ ]ago)
    | (?P<lead>(?:in|on|during|of|last|this|next|early|late|mid)[ -]
        |(?<=until[ ])|(?<=till[ ])|(?<=since[ ])|(?<=from[ ])|(?<=through[ ]))?
      (?:
        (?:(?:the[ ])?(?P<day>\d\d?)(?:st|nd|rd|th)?[ ](?:of[ ])?)?
        (?P<month>{"|".join([*MONTHS, "sept", *_MONTH_NUMBER])})
        (?:\.?[ ](?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?
        (?:(?:,[ ]?|[ ](?:of[ ])?)(?P<year>{_YEAR}))?
      | (?(lead)|(?!))(?:
          (?P<weekday>{"|".join(WEEKDAYS)})
        | (?P<whole_year>{_YEAR})(?!-\d)
        | the[ ](?P<day_of_month>\d\d?)(?:st|nd|rd|th)(?![ ]\w)
        )
      )
    )\b""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


class Period(NamedTuple):
    first: date
    last: date


class Mention(NamedTuple):
    words: re.Match[str]
    readings: list[Period]  # what it may mean, the latest first: "in March" is any March


def mentions_in(text: str, today: date) -> Iterator[Mention]:
    for match in _DATES.finditer(text):
        parts = {name: part.lower() for name, part in match.groupdict().items() if part is not None}
        try:
            readings = list(_readings(parts, today))
        except (ValueError, OverflowError):  # a thirteenth month, or beyond the calendar
            continue
        if readings:
            yield Mention(match, readings)


def periods_in(text: str, today: date) -> list[list[Period]]:
    """For each date named, what it may mean to someone who looks back."""
    found = []
    for words, readings in mentions_in(text, today):
        if words["units"] and not words["ahead"]:
            # "A month ago" is no month of the calendar.
            count, days = words["count"].lower(), _DAYS_IN[words["units"].lower()]
            leeway = days if count in ("couple", "few") else (days + 1) // 2 - 1
            with suppress(OverflowError):
                readings = [_around(today - timedelta(_number(count) * days), leeway)]
        latest = _stepped("month", 0, today).last if words["month"] else today
        found.append([each for each in readings if each.first <= latest] or readings)
    return found


def without_relative_dates(text: str) -> str:
    """Less the likes of "yesterday", which meant another day whenever it was said before."""
    return _DATES.sub(lambda m: " " if m["units"] or m["unit"] or m["near"] else m[0], text)


def _readings(parts: dict[str, str], today: date) -> Iterator[Period]:
    lead = parts.get("lead", "").strip(" -")
    if "month" in parts:
        yield from _in_month(parts, today)
    elif "iso" in parts:
        yield _around(date.fromisoformat(parts["iso"]))
    elif "whole_year" in parts:
        yield _stepped("year", 0, date(int(parts["whole_year"]), 1, 1))
    elif "units" in parts and ("count" in parts or "ahead" in parts):
        count = _number(parts.get("count", "a"))
        if parts.get("ahead", "").startswith("for"):
            yield _around(today + timedelta(count * _DAYS_IN[parts["units"]]))
        else:
            yield _stepped(parts["units"], count if "ahead" in parts else -count, today)
    elif "unit" in parts:
        period = _stepped(parts["unit"], _STEPS[parts["which"]], today)
        yield period._replace(last=today) if parts["which"] == "past" else period
    elif "weekday" in parts:
        ahead = (WEEKDAYS.index(parts["weekday"]) - today.weekday()) % 7
        days = {"last": [ahead - 7], "next": [ahead or 7]}.get(lead, [ahead, ahead - 7])
        yield from (_around(today + timedelta(each)) for each in days)
    elif "day_of_month" in parts:
        day, months = int(parts["day_of_month"]), [_stepped("month", n, today) for n in (1, 0, -1)]
        yield from (_around(last.replace(day=day)) for _, last in months if day <= last.day)
    elif "near" in parts:
        yield _around(today + timedelta(_NEAR.get(parts["near"], 0)))


def _in_month(parts: dict[str, str], today: date) -> Iterator[Period]:
    month, day = _MONTH_NUMBER[parts["month"][:3]], int(parts.get("day", parts.get("day_after", 0)))
    if "year" in parts or parts.get("lead") == "this ":
        years = [int(parts.get("year", today.year))]
    elif day or ("lead" in parts and parts["month"] in MONTHS):
        years = list(range(today.year + 1, today.year - _YEARS_BACK, -1))
    else:
        return  # by themselves, "may", "march" and "April" are as likely to be other things
    for year in years:
        whole = _stepped("month", 0, date(year, month, 1))
        if day <= whole.last.day:
            yield _around(date(year, month, day)) if day else whole


def _stepped(unit: str, steps: int, today: date) -> Period:
    if unit == "day":
        return _around(today + timedelta(steps))
    if unit == "year":
        return Period(date(today.year + steps, 1, 1), date(today.year + steps, 12, 31))
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
        first = date(year, month + 1, 1)
        return Period(first, first.replace(day=calendar.monthrange(year, month + 1)[1]))
    monday = today + timedelta(7 * steps - today.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _around(day: date, days: int = 0) -> Period:
    return Period(day - timedelta(days), day + timedelta(days))


def _number(count: str) -> int:
    return _COUNTS.get(count) or int(count)
