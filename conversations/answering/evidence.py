"""Finds what an answer could rest on."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from conversations.answering.intent import Intent, intent_of, statements_in
from conversations.answering.window import PastTurn
from conversations.models import Turn
from knowledge.search.query import Query, build_query
from knowledge.search.ranking import Found, search
from knowledge.search.terms import terms_of
from ragchat.accounts.models import User
from ragchat.inference.chat import Message

_PASSAGES = 20
_TURNS_SEARCHED_WITH = 16
_ASKING_BACK = frozenset(terms_of("remember remind recall know say said told mention earlier"))


@dataclass(frozen=True)
class Statement:
    turn_id: UUID
    text: str


@dataclass(frozen=True)
class Evidence:
    question: str
    intent: Intent
    window: tuple[PastTurn, ...]
    query: Query
    found: Found
    own_statements: tuple[Statement, ...] = ()  # what the person said that the question asks about

    @property
    def borrowed_from(self) -> list[UUID]:
        """The turns whose words may have got into the query."""
        is_own = self.query.question in self.question
        return [] if is_own else [turn.id for turn in self.window[-_TURNS_SEARCHED_WITH:]]

    def figures(self) -> dict[str, Any]:
        passages = [
            {
                "passage": hit.passage_id,
                "document": str(hit.document_id),
                "score": round(hit.score, 3),
                "meaning": round(hit.meaning, 3),
                "coverage": round(hit.coverage, 3),
            }
            for hit in self.found.hits
        ]
        return {"intent": self.intent, "passages": passages}


def gather_evidence(user: User, question: str, window: tuple[PastTurn, ...]) -> Evidence:
    intent, history = intent_of(question), _on_topic(window)
    if intent == Intent.ABOUT_CONVERSATION and history:
        query = _last_question(history)  # so that "say it more simply" has the same sources
    else:
        query = build_query(question, history)
    needs_sources = intent in (Intent.QUESTION, Intent.ABOUT_SELF) or (
        intent == Intent.ABOUT_CONVERSATION and bool(history)
    )
    found = search(user, query, _PASSAGES) if needs_sources else Found()
    own = _statements_asked_about(question, window) if intent == Intent.QUESTION else ()
    return Evidence(question, intent, window, query, found, own)


def _on_topic(window: tuple[PastTurn, ...]) -> list[Message]:
    """Small talk and declined questions say nothing about what the next question is after."""
    history: list[Message] = []
    asked: list[Message] = []
    for turn in window[-_TURNS_SEARCHED_WITH:]:
        if turn.role == Turn.Role.USER:
            on_topic = intent_of(turn.content) in (Intent.QUESTION, Intent.ABOUT_SELF)
            history += asked  # one whose answer failed
            asked = [Message(turn.role, turn.content)] if on_topic else []
            continue
        if turn.mode != Turn.Mode.FIXED and (asked or not turn.mode):
            history += [*asked, Message(turn.role, turn.content)]
        elif not turn.declined and asked and intent_of(asked[0].content) == Intent.ABOUT_SELF:
            history += asked
        asked = []
    return history + asked


def _last_question(history: list[Message]) -> Query:
    last = max((i for i, message in enumerate(history) if message.role == "user"), default=0)
    return build_query(history[last].content, history[:last])


def _statements_asked_about(question: str, window: tuple[PastTurn, ...]) -> tuple[Statement, ...]:
    """For "Where do I live?": the latest statement that holds all of the question's words."""
    asked = set(terms_of(question)) - _ASKING_BACK
    if not asked or not {"i", "my", "me", "our", "we"} & set(question.lower().strip("?").split()):
        return ()
    for turn in reversed(window):
        if turn.role == Turn.Role.USER and intent_of(turn.content) == Intent.ABOUT_SELF:
            for text in statements_in(turn.content):
                if asked < set(terms_of(text)):
                    return (Statement(turn.id, text),)
    return ()
