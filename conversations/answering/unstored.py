"""Answers for a client that holds the history itself. No row of theirs tells of an erasure."""

import asyncio
from dataclasses import replace
from uuid import UUID

from django.conf import settings

from conversations.answering import pipeline
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.links import check_evidence
from conversations.answering.questions import being_answered, check_room
from conversations.answering.running import CHECKPOINT_SECONDS, spawn
from conversations.assistants.models import Assistant
from conversations.assistants.personas import Persona, persona_of
from ragchat.accounts.models import User
from ragchat.base.errors import RateLimited, SignedOut
from ragchat.base.rates import refund, spend
from ragchat.base.requests import log_activity
from ragchat.base.threads import in_thread

_owners: dict[asyncio.Task[None], UUID] = {}  # of those under way in this process


async def begin(
    exchange: Exchange, assistant: Assistant, instructions: str
) -> tuple[Exchange, Draft, asyncio.Task[None]]:
    """The caller cancels the task if nobody is waiting any longer."""
    user, draft = exchange.user, Draft()
    persona, stored = await in_thread(_admit, user, assistant)
    try:
        check_room(stored + list(_owners.values()).count(user.pk))
    except RateLimited:
        await in_thread(refund, "questions", user.pk)
        raise
    # The admin's come first, so that it is the client's that are cut to fit.
    persona = replace(persona, instructions=f"{persona.instructions}\n\n{instructions}".strip())

    def end(work: asyncio.Task[None]) -> None:
        del _owners[work]
        draft.wake_watchers()
        draft.note_time("total", draft.asked_at)
        log_activity("unstored_answer", stopped=work.cancelled(), **draft.summary())

    exchange = replace(exchange, persona=persona)
    work = spawn(_answer_while_allowed(exchange, draft))
    _owners[work] = user.pk
    work.add_done_callback(end)
    return exchange, draft, work


def _admit(user: User, assistant: Assistant) -> tuple[Persona, int]:
    """Also returns how many of the person's stored answers are under way."""
    spend(settings.QUESTION_RATE, "questions", user.pk)
    return persona_of(assistant), len(being_answered(user.pk))


async def _answer_while_allowed(exchange: Exchange, draft: Draft) -> None:
    writing = asyncio.create_task(pipeline.answer(exchange, draft))
    try:
        while not (await asyncio.wait([writing], timeout=CHECKPOINT_SECONDS))[0]:
            await in_thread(_check, exchange, draft)
        writing.result()
        await in_thread(_check, exchange, draft)  # its sources are yet to be sent
    finally:
        writing.cancel()


def _check(exchange: Exchange, draft: Draft) -> None:
    if not User.objects.filter(pk=exchange.user.pk, is_active=True).exists():
        raise SignedOut("This account was closed.")
    check_evidence(exchange.answer, draft)
