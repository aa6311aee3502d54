"""Finds what an answer could rest on."""

from dataclasses import dataclass
from typing import Any

from conversations.answering.intent import Intent, intent_of
from conversations.answering.window import PastTurn
from conversations.models import Turn
from knowledge.search.query import Query, build_query
from knowledge.search.ranking import Hit, search
from ragchat.accounts.models import User
from ragchat.inference.chat import Message

_PASSAGES = 8


@dataclass(frozen=True)
class Evidence:
    question: str
    intent: Intent
    window: tuple[PastTurn, ...]
    query: Query
    hits: tuple[Hit, ...] = ()

    def figures(self) -> dict[str, Any]:
        passages = [{"passage": hit.passage_id, "score": round(hit.score, 3)} for hit in self.hits]
        return {"intent": self.intent, "passages": passages}


def gather_evidence(user: User, question: str, window: tuple[PastTurn, ...]) -> Evidence:
    intent = intent_of(question)
    query = build_query(question, _on_topic(window))
    if intent not in (Intent.QUESTION, Intent.ABOUT_SELF, Intent.ABOUT_CONVERSATION):
        return Evidence(question, intent, window, query)
    return Evidence(question, intent, window, query, tuple(search(user, query, _PASSAGES)))


def _on_topic(window: tuple[PastTurn, ...]) -> list[Message]:
    """Small talk and declined questions say nothing about what the next question is after."""
    history: list[Message] = []
    for turn in window:
        if turn.mode == Turn.Mode.FIXED:
            del history[-1:]
        else:
            history.append(Message(turn.role, turn.content))
    return history
