"""Writes relative dates out, and tells when a passing fact runs out."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from conversations.memory.reading.vocabulary import COUNT, MONTH, MONTHS, NUMBERS, WEEKDAY, WEEKDAYS


class _Period(NamedTuple):
    preposition: str
    written: str
    last_day: date


_UNIT = "(?P<unit>day|week|month|year)s?"
_STEPS = {"last": -1, "this": 0, "next": 1, "yesterday": -1, "tomorrow": 1}
_PAST_TENSE = re.compile(
    r"(?:I|we|my \w+) (?:just |recently |have )?(?:\w{2,}[^e\W]ed|was|were|got|left|had|began|quit"
    r"|bought|became|been)\b",
    re.IGNORECASE,
)
_HAS_PREPOSITION = re.compile(r"\b(?:until|till?|since|from|by|before|after|through|of|is) $", re.I)
_ENDS = re.compile(r"\b(?:until|till?|through) (?:the end of )?$", re.IGNORECASE)
_BEGINS = re.compile(r"\b(?:since|from|after|as of|starting) $", re.IGNORECASE)


def _day(day: date) -> _Period:
    return _Period("on", day.isoformat(), day)


def _period(today: date, unit: str, steps: int) -> _Period:
    if unit == "day":
        return _day(today + timedelta(steps))
    if unit in ("week", "weekend"):
        monday = today + timedelta(7 * steps - today.weekday())
        first = monday + timedelta(5 if unit == "weekend" else 0)
        return _Period("in", f"the {unit} of {first}", monday + timedelta(6))
    if unit == "year":
        return _Period("in", str(today.year + steps), date(today.year + steps, 12, 31))
    year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
    last_day = date(year, month + 1, monthrange(year, month + 1)[1])
    return _Period("in", f"{last_day:%Y-%m}", last_day)


def _count(word: str) -> int:
    return int(word) if word.isdigit() else NUMBERS.index(word) + 1 if word in NUMBERS else 1


def _nearby(parts: dict[str, str], today: date, is_past: bool) -> _Period:
    return _period(today, parts.get("unit", "day"), _STEPS.get(parts["step"], 0))


def _counted(parts: dict[str, str], today: date, is_past: bool) -> _Period:
    steps = _count(parts["count"])
    return _period(today, parts["unit"], -steps if "ago" in parts else steps)


def _lasting(parts: dict[str, str], today: date, is_past: bool) -> _Period:
    days = {"day": 1, "week": 7, "month": 31, "year": 365}[parts["unit"]] * _count(parts["count"])
    return _day(today + timedelta(days))._replace(preposition="until")


def _weekday(parts: dict[str, str], today: date, is_past: bool) -> _Period:
    ahead = (WEEKDAYS.index(parts["name"]) - today.weekday()) % 7
    if parts["step"] == "last" or (is_past and ahead):
        return _day(today + timedelta(ahead - 7))
    return _day(today + timedelta(ahead or (7 if parts["step"] == "next" else 0)))


def _calendar(parts: dict[str, str], today: date, is_past: bool) -> _Period:
    month, day = MONTHS.index(parts["name"]) + 1, int(parts["day"] or parts["late_day"] or 0)
    order, now = (month, day or today.day), (today.month, today.day)
    year = int(parts["year"] or today.year + (-(order > now) if is_past else order < now))
    whole_month = _period(date(year, month, 1), "month", 0)
    return _day(date(year, month, day)) if 0 < day <= whole_month.last_day.day else whole_month


def _day_of_month(parts: dict[str, str], today: date, is_past: bool) -> _Period:
    day = int(parts["day"])
    steps = -(day > today.day) if is_past else int(day < today.day)
    return _day(_period(today, "month", steps).last_day.replace(day=day))


def _written(parts: dict[str, str], today: date, is_past: bool) -> _Period:
    return _day(date.fromisoformat(parts["iso"]))


_AFTER_PREPOSITION = r"(?:(?<=until )|(?<=till )|(?<=since )|(?<=from )|(?<=through ))"
_PHRASES: dict[str, Callable[[dict[str, str], date, bool], _Period]] = {
    r"(?<=until )(?P<iso>\d{4}-\d\d-\d\d)": _written,
    r"(?P<step>yesterday|today|tonight|tomorrow|this (?:morning|afternoon|evening))": _nearby,
    r"(?<!the )(?P<step>last|this|next) (?P<unit>weekend|week|month|year)": _nearby,
    r"(?<=end of )(?P<step>the) (?P<unit>week|month|year)": _nearby,
    rf"(?P<count>{COUNT}) {_UNIT} (?P<ago>ago)": _counted,
    rf"in (?P<count>{COUNT}) {_UNIT}": _counted,
    rf"for (?:the next|another) (?P<count>{COUNT}|) ?{_UNIT}": _lasting,
    rf"(?:(?P<step>last|this|next|on) |{_AFTER_PREPOSITION})(?P<name>{WEEKDAY})"
    r"(?! (?:to|and|morning|afternoon|evening|night))": _weekday,
    rf"(?:(?:on|in) |{_AFTER_PREPOSITION})(?:the )?(?:(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?)?"
    rf"(?P<name>{MONTH})(?: (?P<late_day>\d\d?)(?:st|nd|rd|th)?)?(?:,? (?P<year>[12]\d{{3}}))?": (
        _calendar
    ),
    rf"{_AFTER_PREPOSITION}the (?P<day>\d\d?)(?:st|nd|rd|th)(?! \w)": _day_of_month,
}
_RECURS = re.compile(r"\b(?:birthday|anniversary|every|each|always|usually|never|born)\b", re.I)


def dated(statement: str, said_at: datetime) -> tuple[str, datetime | None]:
    """The statement with ISO dates, and the moment after which it no longer holds, if any."""
    last_days: list[date] = []
    is_past = bool(_PAST_TENSE.match(statement))
    recurs = bool(_RECURS.search(statement))
    for phrase, read in _PHRASES.items():
        if recurs and read in (_weekday, _calendar):
            continue
        for found in reversed(list(re.finditer(rf"\b{phrase}\b(?!')", statement, re.IGNORECASE))):
            before = statement[: found.start()]
            parts = {name: (part or "").lower() for name, part in found.groupdict().items()}
            lead_up = before[-24:]
            ends = bool(_ENDS.search(lead_up))
            looks_back = lead_up.lower().endswith("since ") or (is_past and not ends)
            try:
                period = read(parts, said_at.date(), looks_back)
            except (ValueError, OverflowError):
                continue
            lead = "" if _HAS_PREPOSITION.search(lead_up) else f"{period.preposition} "
            statement = f"{before}{lead}{period.written}{statement[found.end() :]}"
            if not (looks_back or _BEGINS.search(lead_up)) and period.last_day >= said_at.date():
                last_days.append(period.last_day)
    if not last_days:
        return statement, None
    return statement, datetime.combine(max(last_days), time.max, said_at.tzinfo)
