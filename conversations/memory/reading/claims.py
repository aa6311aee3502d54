from dataclasses import dataclass
from datetime import datetime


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
