"""What a reader makes of a message, be it a model or the rules."""

import re
from dataclasses import dataclass
from datetime import datetime

from conversations.memory.dates import MONTHS, WEEKDAYS

MAX_FACT_LENGTH = 500
CORRECTED = "corrected to "  # begins the value of a claim whose predecessor was never true

_CAPITALISED = re.compile(r"(?<=[\w,] )[^\W\d_a-z][\w&-]+(?: [A-Z][\w&-]+)*")


@dataclass(frozen=True)
class Claim:
    """Something that a person said of themselves.

    Two claims with one topic cannot both hold. With the same value the later is a repeat, and
    with another it supersedes.
    """

    text: str
    quote: str
    topic: str
    value: str
    core: bool = False
    sensitive: bool = False
    expires_at: datetime | None = None
    names: tuple[str, ...] = ()  # the people, places and things in it
    follows: bool = False  # whether a model gave it the topic of an earlier claim


@dataclass(frozen=True)
class Reading:
    claims: tuple[Claim, ...] = ()
    is_private: bool = False  # then the message itself is used in no other conversation
    is_secret: bool = False


def can_replace(value: str, earlier_value: str) -> bool:
    """Whether a claim changes an earlier one of its topic. Leaving Acme ends no job at Globex."""
    if value.startswith("not "):
        return f"{earlier_value} ".startswith(f"{value.removeprefix('not ')} ")
    return value != earlier_value


def overlap(quote: str, other: str) -> bool:
    return quote in other or other in quote


def capitalised_in(text: str) -> tuple[str, ...]:
    """Stands in for the names where no model gave them."""
    names = dict.fromkeys(each for each in _CAPITALISED.findall(text) if each[0].isupper())
    return tuple(n for n in names if n.lower().removesuffix("s") not in (*WEEKDAYS, *MONTHS))
