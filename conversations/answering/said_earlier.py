"""Finds in this conversation what someone asks about themselves, as in "Where do I live?"."""

from dataclasses import dataclass
from uuid import UUID

from conversations.answering.evidence import Evidence
from conversations.memory.reading.statements import only_tells, statements_in
from conversations.memory.recall.search import subject_of
from conversations.models import Turn
from knowledge.search.terms import terms_of


@dataclass(frozen=True)
class Statement:
    turn_id: UUID
    text: str


def statement_asked_about(evidence: Evidence) -> Statement | None:
    """The latest that holds all of the question's words."""
    question, asked = evidence.question, subject_of(evidence.question)
    is_about_them = {"i", "my", "me", "our", "we"} & set(question.lower().strip("?").split())
    if not (asked and is_about_them) or only_tells(question):
        return None
    for turn in reversed(evidence.window.turns):
        if turn.role == Turn.Role.USER and only_tells(turn.content):
            for text in statements_in(turn.content):
                if asked < set(terms_of(text)):
                    return Statement(turn.id, text)
    return None
