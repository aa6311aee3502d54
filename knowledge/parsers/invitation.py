"""The events of an invitation that comes with an email."""

import re

from knowledge.parsers.outline import Block

_LABELS = {
    **{"SUMMARY": "Event", "DTSTART": "Starts", "DTEND": "Ends", "DURATION": "Lasts"},
    **{"RRULE": "Repeats", "EXDATE": "Except", "LOCATION": "Place", "STATUS": "Status"},
    **{"ORGANIZER": "Organiser", "DESCRIPTION": "Details"},
}
_FIELD = re.compile(r'^([\w-]++)((?:"[^"\n]*"|[^":\n])*+):(.*)', re.MULTILINE)
_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z)?)?")
_ZONE = re.compile(r'TZID="?([^";]+)')


def event_blocks(text: str) -> list[Block]:
    events: list[list[str]] = []
    inside = [""]  # Alarms and time zones have fields of the same names.
    is_cancelled = False
    for name, settings, value in _FIELD.findall(re.sub(r"\n[ \t]", "", text)):
        name, value = name.upper(), value.strip()
        if name == "METHOD":
            is_cancelled = value.upper() == "CANCEL"
        elif name == "BEGIN":
            inside.append(value.upper())
            if inside[-1] == "VEVENT":
                events.append(["This event is cancelled."] * is_cancelled)
        elif name == "END":
            inside = inside[:-1] or [""]
        elif inside[-1] == "VEVENT" and name in _LABELS and value:
            events[-1].append(_line(name, settings, value))
    return [Block("\n".join(lines)) for lines in events]


def _line(name: str, settings: str, value: str) -> str:
    if name in ("DTSTART", "DTEND", "EXDATE"):
        # An event of whole days names the day after its last.
        before = "before " * (name == "DTEND" and "T" not in value)
        zone = _ZONE.search(settings)
        value = before + _TIME.sub(_time, value) + (f" ({zone[1]})" if zone else "")
    value = re.sub(r"\\(.)", lambda found: " " if found[1] in "nN" else found[1], value)
    return f"{_LABELS[name]}: {re.sub('(?i)^mailto:', '', value)}"


def _time(found: re.Match[str]) -> str:
    year, month, day, hour, minute, utc = found.groups()
    return f"{year}-{month}-{day}" + f" {hour}:{minute}" * bool(hour) + " UTC" * bool(utc)
