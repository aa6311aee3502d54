from dataclasses import dataclass
from datetime import datetime
from uuid import UUID


@dataclass(frozen=True)
class Said:
    """A turn, as much of it as recall needs."""

    turn_id: UUID
    conversation_id: UUID
    number: int
    role: str
    speaker: str  # empty unless it was imported with a name
    text: str
    said_at: datetime


@dataclass(frozen=True)
class Reach:
    """Which entries a question may recall."""

    shared: bool  # those of other conversations that are marked as shared
    only: frozenset[UUID] | None = None  # narrows that to these conversations
    without: frozenset[UUID] = frozenset()  # and never these
    conversation: UUID | None = None  # the one being asked in: any of its entries,
    before: int = 0  # if numbered below this, since the later ones are in the window


@dataclass(frozen=True)
class RankedTurn:
    turn_id: UUID
    score: float
    meaning: float  # its own closeness to the question: 0 is unrelated, and 1 the same
    coverage: float  # the share of the question's words that it holds, by their rarity
    why: tuple[str, ...]  # of "words", "meaning", "neighbour", "date" and "recent"
