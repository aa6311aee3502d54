"""Begins an answer, stored or not, and follows it for the OpenAI-compatible route."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from conversations.answering import running, unstored
from conversations.answering.checking import doubts_of
from conversations.answering.exchange import Draft, Exchange, unstored_exchange
from conversations.answering.questions import store_question_for
from conversations.answering.running import follow
from conversations.assistants.models import Assistant
from conversations.doors.completions.messages import Asked
from conversations.doors.shapes import AnsweredShape, CitationShape, RememberedShape, describe_turn
from conversations.history.checking.doubts import unsupported_in
from conversations.models import Trace, Turn
from ragchat.accounts.models import User
from ragchat.base.errors import Refusal
from ragchat.base.threads import compute, in_thread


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
    exchange = unstored_exchange(user, asked.question, asked.window)
    exchange, draft, work = await unstored.begin(exchange, assistant, asked.instructions)
    return Progress(exchange.answer.pk, _unstored_states(exchange, draft, work), leave=work.cancel)


async def _unstored_states(
    exchange: Exchange, draft: Draft, work: asyncio.Task[None]
) -> AsyncIterator[str | Outcome]:
    while not work.done():
        changed = draft.changed
        yield draft.text
        await changed.wait()
    yield draft.text
    work.result()
    if draft.status == Turn.Status.FAILED:
        raise AnswerFailed(draft.notice)
    yield await compute(_outcome_of_draft, exchange, draft)


def _outcome_of_draft(exchange: Exchange, draft: Draft) -> Outcome:
    cited = draft.cited()
    citations = [
        CitationShape.of(hit, number=number, cited=number in cited, attachment_id=None)
        for number, hit in enumerate(draft.sources, 1)
        if number in cited or not draft.declined
    ]
    about = AboutCompletionShape.of(
        draft,
        turn=None,
        status=Turn.Status.COMPLETE,
        ai_generated=True,
        unsupported=unsupported_in(draft.text, doubts_of(exchange, draft)),
    )
    return Outcome(draft.text, citations, about, draft.figures)
