"""A completion whose client holds the history. Nothing is stored, so it ends when they leave."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.conf import settings

from conversations.answering import running
from conversations.answering.exchange import Draft, unstored_exchange
from conversations.answering.questions import check_room
from conversations.assistants.models import Assistant
from conversations.assistants.personas import Persona, persona_of
from conversations.doors.completions.messages import Asked
from conversations.doors.completions.progress import AnswerFailed, Outcome, Progress
from conversations.history.citations import cited_numbers
from conversations.models import Turn
from knowledge.search.ranking import Hit
from ragchat.accounts.models import User
from ragchat.base.errors import RateLimited
from ragchat.base.rates import refund, spend
from ragchat.base.requests import log_activity
from ragchat.base.threads import compute, in_thread

_owners: dict[asyncio.Task[None], UUID] = {}  # of the answers under way in this process


async def begin(user: User, assistant: Assistant, asked: Asked) -> Progress:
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
    return Progress(exchange.answer.pk, _states(draft, work), leave=work.cancel)


def _admit(user: User, assistant: Assistant) -> tuple[Persona, int]:
    """Also returns how many of the person's stored answers are under way."""
    spend(settings.QUESTION_RATE, "questions", user.pk)
    return persona_of(assistant), user.turns.filter(status=Turn.Status.STREAMING).count()


async def _states(draft: Draft, work: asyncio.Task[None]) -> AsyncIterator[str | Outcome]:
    while not work.done():
        changed = draft.changed
        yield draft.text
        await changed.wait()
    yield draft.text
    work.result()
    if draft.status == Turn.Status.FAILED:
        raise AnswerFailed(draft.notice)
    yield Outcome(await compute(_describe, draft), draft.figures)


def _describe(draft: Draft) -> dict[str, Any]:
    hits = () if draft.declined else draft.sources
    cited = cited_numbers(draft.text, [hit.text for hit in hits])
    return {
        "id": None,
        "content": draft.text,
        "status": Turn.Status.COMPLETE,
        "declined": draft.declined,
        "mode": draft.mode,
        "ai_generated": True,
        "general_knowledge": draft.general_knowledge,
        "notice": draft.notice,
        "sources": [_describe_hit(hit, n, n in cited) for n, hit in enumerate(hits, 1)],
        "memories": [{"kind": m.kind, "id": m.id, "text": m.text} for m in draft.memories],
    }


def _describe_hit(hit: Hit, number: int, cited: bool) -> dict[str, Any]:
    fields = ("document_id", "filename", "page", "heading", "text")
    described = {"number": number, "cited": cited, "attachment_id": None}
    return described | {name: getattr(hit, name) for name in fields}
