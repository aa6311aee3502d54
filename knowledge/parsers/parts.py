"""Files inside a file: attachments, the members of a zip, and text inserted into Word."""

from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import replace

from knowledge import parsers
from knowledge.parsers.types import Section, Unreadable

MAX_NESTING = 3

_MOST_WARNINGS = 10
_nesting = ContextVar("nesting", default=0)


class Parts:
    """Reads them, and gathers what is hidden in them and what could not be read."""

    def __init__(self) -> None:
        self.hidden: list[str] = []
        self.warnings: list[str] = []

    def read(self, name: str, data: bytes) -> tuple[Section, ...]:
        if _nesting.get() >= MAX_NESTING:
            raise Unreadable("There are too many files inside one another.")
        token = _nesting.set(_nesting.get() + 1)
        try:
            parsed = parsers.parse_part(name, data)
        finally:
            _nesting.reset(token)
        self.hidden += (f"{each} in {name}" for each in parsed.hidden)
        if parsed.warning:
            self.warnings.append(f"In {name}: {parsed.warning}")
        return parsed.sections

    def note_unread(self, what: str, cause: Unreadable) -> None:
        reason = str(cause).partition(". ")[0].rstrip(".")
        self.warnings.append(f"{what} was not read. {reason}.")

    def warning(self) -> str:
        more = len(self.warnings) - _MOST_WARNINGS
        rest = [f"There are {more:,} more such warnings."] * (more > 0)
        return " ".join(self.warnings[:_MOST_WARNINGS] + rest)


def under(name: str, sections: Iterable[Section]) -> list[Section]:
    return [
        replace(section, heading=" > ".join(filter(None, (name, section.heading))))
        for section in sections
    ]
