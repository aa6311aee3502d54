"""Reduces wording to the topics and values by which claims are compared."""

import re
from dataclasses import dataclass
from datetime import datetime

_NEGATIVE = re.compile(
    r"\b(?:not|no|never|cannot|without|hate|dislike|avoid|stop|stopped|quit|(?:gave|given) up)\b",
    re.IGNORECASE,
)
_CIRCUMSTANCE = re.compile(
    r",| (?:(?:on|in|since|until|from) (?:\d{4}|the week)|for (?:\w+ ){1,2}(?:years|months)|since"
    r"|now|these days|any more|at all|a lot|very much|at the moment|currently|again|instead"
    r"|with my|for work|and (?:it|have|love))\b",
    re.IGNORECASE,
)
_EMPTY_WORDS = frozenset(
    """i a an the my our am is are do does not no longer never any more now to that also really
    just still please""".split()  # noqa: SIM905
)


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


def can_replace(value: str, earlier_value: str) -> bool:
    """Whether a claim changes an earlier one of its topic. Leaving Acme ends no job at Globex."""
    if value.startswith("not "):
        return f"{earlier_value} ".startswith(f"{value.removeprefix('not ')} ")
    return value != earlier_value


def key_of(phrase: str) -> str:
    """The thing that a phrase names, less the when and the how: "Leeds now" is "leeds"."""
    thing = _CIRCUMSTANCE.split(phrase, maxsplit=1)[0]
    return plain_words(re.sub(r"(?i)^(?:drinking|eating) ", "", thing))


def plain_words(text: str) -> str:
    words = re.findall(r"[\w+#]+", text.casefold().replace("'", ""))
    return " ".join(word for word in words if word not in _EMPTY_WORDS)


def polarity_of(statement: str) -> str:
    return "no" if _NEGATIVE.search(statement.partition(",")[0]) else "yes"
