"""Finds what an answer could rest on."""

from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from conversations.answering.attached import Attached
from conversations.answering.tuning import USUAL, Tuning
from conversations.answering.vagueness import is_short_reply, is_vague
from conversations.history.window import PastTurn, Window
from conversations.memory.reading.intent import Intent, intent_of, statements_in
from conversations.memory.recall.recollection import Recollection
from conversations.memory.recall.search import subject_of
from conversations.models import Turn
from knowledge.search.candidates import Candidate
from knowledge.search.query import Query, build_query
from knowledge.search.ranking import Found, Hit, search
from knowledge.search.scope import EVERYTHING, Scope
from knowledge.search.terms import terms_of
from ragchat.accounts.models import User
from ragchat.inference.chat_requests import Message

_PASSAGES = 20
_TURNS_SEARCHED_WITH = 16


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
    summary: str = ""
    recollection: Recollection = field(default_factory=Recollection)
    attached: Attached = field(default_factory=Attached)
    tuning: Tuning = USUAL

    @property
    def borrowed_from(self) -> list[UUID]:
        """The turns whose words may have got into the query."""
        is_own = self.query.question in self.question
        return [] if is_own else [turn.id for turn in self.window[-_TURNS_SEARCHED_WITH:]]

    @property
    def is_vague(self) -> bool:
        stands_alone = self.intent == Intent.QUESTION and not self.query.in_context
        return (
            stands_alone
            and not self.attached.is_asked_about
            and not self.own_statements
            and not self.recollection.relevant
            and is_vague(self.query.question, self.found)
        )

    @property
    def follows_a_tool(self) -> bool:
        return any(turn.was_served_by_a_tool for turn in self.window[-4:])

    def figures(self) -> dict[str, Any]:
        passages = [
            {
                "passage": hit.passage_id,
                "attachment" if hit.attached else "document": str(hit.document_id),
                "score": round(hit.score, 3),
                "meaning": round(hit.meaning, 3),
                "coverage": round(hit.coverage, 3),
            }
            for hit in self.found.hits
        ]
        return {
            "intent": self.intent,
            "passages": passages,
            "summary_used": bool(self.summary),
            "memory_cache_hit": self.recollection.cache_hit,
        }


def gather_evidence(
    user: User,
    question: str,
    window: tuple[PastTurn, ...],
    tuning: Tuning = USUAL,
    scope: Scope = EVERYTHING,
    beside: tuple[Candidate, ...] = (),
) -> Evidence:
    intent, history = intent_of(question), on_topic(window)
    if intent == Intent.ABOUT_CONVERSATION and history:
        query = _last_question(history)  # so that "say it more simply" has the same sources
    elif intent not in (Intent.QUESTION, Intent.ABOUT_SELF):
        return Evidence(question, intent, window, Query(question), Found())
    elif history and window[-1].mode == Turn.Mode.CLARIFYING and is_short_reply(question):
        query = build_query(f"{history[-1].content} {question}", history[:-1])
    else:
        query = build_query(question, history if tuning.history_in_search else [])
    found = search(user, query, _PASSAGES, scope, beside)
    own = _statements_asked_about(question, window) if intent == Intent.QUESTION else ()
    return Evidence(question, intent, window, query, found, own)


def overview_of(question: str, window: Window, attached: Attached, tuning: Tuning) -> Evidence:
    found = attached.overview or Found()
    evidence = Evidence(question, Intent.QUESTION, window.turns, Query(question), found)
    return replace(evidence, summary=window.summary, attached=attached, tuning=tuning)


def search_again(
    user: User, evidence: Evidence, rewritten: str, scope: Scope = EVERYTHING
) -> Evidence:
    """Adds what a rewritten question finds. A passage that both searches find comes first."""
    query = replace(evidence.query, question=rewritten)
    found = search(user, query, _PASSAGES, scope, evidence.attached.passages)
    first = {hit.passage_id: hit for hit in evidence.found.hits}
    second = {hit.passage_id: hit for hit in found.hits}
    merged = [
        replace(hit, score=(_score_in(first, passage_id) + 2 * _score_in(second, passage_id)) / 3)
        for passage_id, hit in (first | second).items()
    ]
    hits = tuple(sorted(merged, key=lambda hit: -hit.score)[:_PASSAGES])
    return replace(evidence, query=query, found=replace(found, hits=hits))


def _score_in(hits: dict[int, Hit], passage_id: int) -> float:
    """A passage that a search did not return did no better there than its last one."""
    if passage_id in hits:
        return hits[passage_id].score
    return min((hit.score for hit in hits.values()), default=0)


def on_topic(window: tuple[PastTurn, ...]) -> list[Message]:
    """Small talk and declined questions say nothing about what the next question is after."""
    turns = window[-_TURNS_SEARCHED_WITH:]
    history: list[Message] = []
    keeping = True
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        if turn.role == Turn.Role.USER:
            is_small_talk = intent_of(turn.content) not in (Intent.QUESTION, Intent.ABOUT_SELF)
            keeping = not is_small_talk and not (following and following.declined)
        if keeping and turn.mode not in (Turn.Mode.FIXED, Turn.Mode.CLARIFYING):
            history.append(Message(turn.role, turn.content))
    return history


def _last_question(history: list[Message]) -> Query:
    last = max((i for i, message in enumerate(history) if message.role == "user"), default=0)
    return build_query(history[last].content, history[:last])


def _statements_asked_about(question: str, window: tuple[PastTurn, ...]) -> tuple[Statement, ...]:
    """For "Where do I live?": the latest statement that holds all of the question's words."""
    asked = subject_of(question)
    if not asked or not {"i", "my", "me", "our", "we"} & set(question.lower().strip("?").split()):
        return ()
    for turn in reversed(window):
        if turn.role == Turn.Role.USER and intent_of(turn.content) == Intent.ABOUT_SELF:
            for text in statements_in(turn.content):
                if asked < set(terms_of(text)):
                    return (Statement(turn.id, text),)
    return ()
