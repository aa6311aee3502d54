"""The latest turns before a question, on its own branch."""

from dataclasses import dataclass
from uuid import UUID

from conversations.answering.citations import without_citations
from conversations.branches import branch_ids
from conversations.models import Turn

# More than any token budget holds of real turns; the prompt decides how many of them fit.
_MOST_TURNS = 60


@dataclass(frozen=True)
class PastTurn:
    id: UUID
    role: str
    content: str
    declined: bool = False
    mode: str = ""


def load_window(question: Turn) -> tuple[PastTurn, ...]:
    """Oldest first. Old citation numbers go, since they would be taken for the new sources'."""
    turns = Turn.objects.filter(pk__in=branch_ids(question.parent_id, _MOST_TURNS))
    rows = turns.exclude(status=Turn.Status.FAILED).order_by("number")
    return tuple(
        PastTurn(pk, role, text if role == "user" else without_citations(text), declined, mode)
        for pk, role, text, declined, mode in rows.values_list(
            "pk", "role", "content", "declined", "mode"
        )
        if text
    )
