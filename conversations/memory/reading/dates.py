"""Writes relative dates out, and tells when a passing fact runs out."""

import re
from datetime import datetime, time

from conversations.memory.dates import Period, mentions_in

_PAST_TENSE = re.compile(
    r"(?:I|we|my \w+) (?:just |recently |have )?(?:\w{2,}[^e\W]ed|was|were|got|left|had|began|quit"
    r"|bought|became|been)\b",
    re.IGNORECASE,
)
_HAS_PREPOSITION = re.compile(r"\b(?:until|till?|since|from|by|before|after|through|of|is) $", re.I)
_ENDS = re.compile(r"\b(?:until|till?|through) (?:the end of )?$", re.IGNORECASE)
_BEGINS = re.compile(r"\b(?:since|from|after|as of|starting) $", re.IGNORECASE)


_RECURS = re.compile(r"\b(?:birthday|anniversary|every|each|always|usually|never|born)\b", re.I)


_PART_OF_A_WEEK = re.compile(r" (?:to|and|morning|afternoon|evening|night)")


def dated(statement: str, said_at: datetime) -> tuple[str, datetime | None]:
    """The statement with ISO dates, and the moment after which it no longer holds, if any."""
    today, last_days = said_at.date(), []
    is_past, recurs = bool(_PAST_TENSE.match(statement)), bool(_RECURS.search(statement))
    for words, readings in reversed(list(mentions_in(statement, today))):
        before, after = statement[: words.start()], statement[words.end() :]
        lead_up = before[-24:]
        ends = bool(_ENDS.search(lead_up))
        if not _is_to_be_written_out(words, lead_up, after, recurs):
            continue
        looks_back = lead_up.lower().endswith("since ") or (is_past and not ends)
        if looks_back:
            period = next((each for each in readings if each.first <= today), readings[-1])
        else:
            period = next((each for each in readings[::-1] if each.last >= today), readings[0])
        preposition, written = _written(period)
        if (words["ahead"] or "").lower().startswith("for"):
            preposition = "until"
        lead = "" if _HAS_PREPOSITION.search(lead_up) else f"{preposition} "
        statement = f"{before}{lead}{written}{after}"
        if not (looks_back or _BEGINS.search(lead_up)) and period.last >= today:
            last_days.append(period.last)
    if not last_days:
        return statement, None
    return statement, datetime.combine(max(last_days), time.max, said_at.tzinfo)


def _is_to_be_written_out(words: re.Match[str], before: str, after: str, recurs: bool) -> bool:
    """Only what names one period, and loses nothing by it."""
    said, lead = words[0].lower(), (words["lead"] or "").lower()
    if words["whole_year"] or after.startswith("'") or re.search("past|couple|few", said):
        return False
    if words["iso"]:
        return before.lower().endswith("until ")
    if words["month"]:
        return not recurs and words["lead"] is not None and lead in ("", "in ", "on ")
    if words["weekday"]:
        return not recurs and lead != "of " and not _PART_OF_A_WEEK.match(after)
    if words["day_of_month"]:
        return not lead
    return not (words["unit"] and before.lower().endswith("the "))


def _written(period: Period) -> tuple[str, str]:
    first, days = period.first, (period.last - period.first).days + 1
    if days == 1:
        return "on", first.isoformat()
    if days <= 7:
        return "in", f"the {'week' if days == 7 else 'weekend'} of {first}"
    return "in", f"{first:%Y-%m}" if days <= 31 else str(first.year)
