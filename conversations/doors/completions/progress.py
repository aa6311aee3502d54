"""Begins an answer, stored or not, and follows it for the OpenAI-compatible route."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings

from conversations.answering import running
from conversations.answering.exchange import Draft, unstored_exchange
from conversations.answering.questions import being_answered, check_room, store_question_for
from conversations.answering.running import follow
from conversations.assistants.models import Assistant
from conversations.assistants.personas import Persona, persona_of
from conversations.doors.completions.messages import Asked
from conversations.doors.shapes import AnsweredShape, CitationShape, RememberedShape, describe_turn
from conversations.history.citations import cited_numbers
from conversations.models import Trace, Turn
from ragchat.accounts.models import User
from ragchat.base.errors import RateLimited, Refusal
from ragchat.base.rates import refund, spend
from ragchat.base.requests import log_activity
from ragchat.base.threads import compute, in_thread

_owners: dict[asyncio.Task[None], UUID] = {}  # of the unstored answers under way in this process


class AnswerFailed(Refusal):
    code = "answer_failed"
    status = 502


class AboutCompletionShape(AnsweredShape):
    turn: UUID | None
    """The answer's id, if it is stored"""
    memories: list[RememberedShape]


@dataclass(frozen=True)
class Outcome:
    content: str
    citations: Sequence[CitationShape]
    about: AboutCompletionShape
    figures: dict[str, Any]


@dataclass(frozen=True)
class Progress:
    id: UUID
    states: AsyncIterator[str | Outcome]  # all the text so far, again and again, and then the end
    leave: Callable[[], object]  # for when nobody is waiting any longer

    async def outcome(self) -> Outcome:
        try:
            return await anext(state async for state in self.states if isinstance(state, Outcome))
        finally:
            self.leave()


async def begin_stored(
    user: User, assistant: Assistant, conversation_id: UUID, question: str
) -> Progress:
    """It is an ordinary turn, which outlives its request."""
    answer_id = await running.begin(
        partial(store_question_for, assistant, user, conversation_id, question)
    )
    return Progress(answer_id, _stored_states(conversation_id, answer_id), leave=lambda: None)


async def _stored_states(conversation_id: UUID, answer_id: UUID) -> AsyncIterator[str | Outcome]:
    async for state in follow(conversation_id, answer_id):
        yield state if isinstance(state, str) else await in_thread(_outcome, state)


def _outcome(answer: Turn) -> Outcome:
    if answer.status == Turn.Status.FAILED:
        raise AnswerFailed(answer.notice or "The answer could not be finished.")
    figures = Trace.objects.filter(answer=answer).values_list("figures", flat=True).first()
    turn = describe_turn(answer)
    about = AboutCompletionShape.of(turn, turn=turn.id)
    return Outcome(turn.content, turn.sources, about, figures or {})


async def begin_unstored(user: User, assistant: Assistant, asked: Asked) -> Progress:
    """The client holds the history. Nothing is stored, so it ends when they leave."""
    persona, stored = await in_thread(_admit, user, assistant)
    try:
        check_room(stored + list(_owners.values()).count(user.pk))
    except RateLimited:
        await in_thread(refund, "questions", user.pk)
        raise
    # The admin's come first, so that it is the client's that are cut to fit.
    instructions = f"{persona.instructions}\n\n{asked.instructions}".strip()
    exchange = unstored_exchange(user, asked.question, asked.window)
    exchange, draft = (
        replace(exchange, persona=replace(persona, instructions=instructions)),
        Draft(),
    )

    def end(work: asyncio.Task[None]) -> None:
        del _owners[work]
        draft.wake_watchers()
        draft.note_time("total", draft.asked_at)
        log_activity("unstored_answer", stopped=work.cancelled(), **draft.summary())

    work = running.begin_unstored(exchange, draft)
    _owners[work] = user.pk
    work.add_done_callback(end)
    return Progress(exchange.answer.pk, _unstored_states(draft, work), leave=work.cancel)


def _admit(user: User, assistant: Assistant) -> tuple[Persona, int]:
    """Also returns how many of the person's stored answers are under way."""
    spend(settings.QUESTION_RATE, "questions", user.pk)
    return persona_of(assistant), being_answered(user).count()


async def _unstored_states(draft: Draft, work: asyncio.Task[None]) -> AsyncIterator[str | Outcome]:
    while not work.done():
        changed = draft.changed
        yield draft.text
        await changed.wait()
    yield draft.text
    work.result()
    if draft.status == Turn.Status.FAILED:
        raise AnswerFailed(draft.notice)
    yield await compute(_outcome_of_draft, draft)


def _outcome_of_draft(draft: Draft) -> Outcome:
    hits = () if draft.declined else draft.sources
    cited = cited_numbers(draft.text, [hit.text for hit in hits])
    citations = [
        CitationShape.of(hit, number=number, cited=number in cited, attachment_id=None)
        for number, hit in enumerate(hits, 1)
    ]
    about = AboutCompletionShape.of(
        draft, turn=None, status=Turn.Status.COMPLETE, ai_generated=True
    )
    return Outcome(draft.text, citations, about, draft.figures)
