"""Runs and follows answers. Each is a task of its own, so it outlives whoever asked for it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any, TypeVar
from uuid import UUID

from django.db import DatabaseError, OperationalError
from django.utils import timezone

from conversations.answering import pipeline, store
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.links import EvidenceGone
from conversations.answering.questions import store_edit, store_question, store_retry
from conversations.answering.store import fail_abandoned
from conversations.history.standing import Standing, as_their_owner_reads, standing_of
from conversations.models import Turn
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound, SignedOut, as_outage
from ragchat.base.notices import conversation_group, notify
from ragchat.base.prepared import fetch
from ragchat.base.requests import bare_context, log_activity, request_id
from ragchat.base.threads import in_thread

logger = logging.getLogger(__name__)
T = TypeVar("T")

CHECKPOINT_SECONDS = 0.5
_OUTAGE_SECONDS = 60  # how long an ended answer waits for the database to take it
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class _Run:
    answer: Turn
    draft: Draft
    work: asyncio.Task[None]


_runs: dict[UUID, _Run] = {}
_tasks: set[asyncio.Task[Any]] = set()  # the event loop holds its tasks only weakly


async def ask(user: User, conversation_id: UUID, content: object, client_id: str = "") -> UUID:
    return await begin(partial(store_question, user, conversation_id, content, client_id))


async def retry(user: User, conversation_id: UUID, answer_id: UUID) -> UUID:
    return await begin(partial(store_retry, user, conversation_id, answer_id))


async def edit(
    user: User, conversation_id: UUID, question_id: UUID, content: object, client_id: str = ""
) -> UUID:
    return await begin(partial(store_edit, user, conversation_id, question_id, content, client_id))


async def begin(store: Callable[[], Exchange]) -> UUID:
    """Returns the answer's id once the question is stored."""
    return await asyncio.shield(spawn(_begin(store)))


async def stop(conversation_id: UUID) -> None:
    """Another process's answer sees the request at its next checkpoint."""
    here = [run for run in _runs.values() if run.answer.conversation_id == conversation_id]
    for run in here:
        run.work.cancel()
    if not here:
        await in_thread(store.request_stop, conversation_id)


async def end_unwanted(conversation_id: UUID) -> None:
    """After an erasure, so that nothing more is sent while it waits for its next checkpoint."""
    for run in [run for run in _runs.values() if run.answer.conversation_id == conversation_id]:
        if not await _still_wanted(run.answer, run.draft):
            run.work.cancel()


async def interrupt_all() -> None:
    """For shutting down: every answer is stored as far as it got, and can be retried."""
    for run in _runs.values():
        run.draft.status, run.draft.notice = Turn.Status.FAILED, store.INTERRUPTED
        run.work.cancel()
    if _tasks:
        await asyncio.wait(_tasks, timeout=5)


def answers_under_way() -> int:
    return len(_runs)


def draft_of(answer_id: UUID) -> Draft | None:
    """The answer as it stands, if this process is writing it."""
    return _runs[answer_id].draft if answer_id in _runs else None


def spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    # A bare context, or the task would lean on the thread of a request that may have ended.
    task = asyncio.create_task(work, context=bare_context())
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task


async def _begin(store: Callable[[], Exchange]) -> UUID:
    draft = Draft(figures={"request_id": request_id.get()})
    with draft.timing("store"):
        exchange = await in_thread(store)
    answer = exchange.answer
    if not exchange.is_replay:
        run = _Run(answer, draft, spawn(pipeline.answer(exchange, draft)))
        _runs[answer.pk] = run
        spawn(_look_after(exchange, run))
        group = conversation_group(answer.conversation_id)
        spawn(notify(group, "answer.started", turn=str(answer.pk)))
    return answer.pk


async def _look_after(exchange: Exchange, run: _Run) -> None:
    answer = exchange.answer
    checks_access = cycle([False, False, False, True])  # it costs more than a checkpoint does
    try:
        while not (await asyncio.wait([run.work], timeout=CHECKPOINT_SECONDS))[0]:
            if not await _still_wanted(answer, run.draft, next(checks_access)):
                run.work.cancel()
        status = _final_status(answer, run)
        run.draft.note_time("total", run.draft.asked_at)
        await _store(exchange, run.draft, status)
        log_activity("answer", answer=answer.pk, status=status, **run.draft.summary())
    except Exception:
        logger.exception("Answer %s could not be stored; it fails with its lease.", answer.pk)
        run.work.cancel()
    finally:
        del _runs[answer.pk]
        run.draft.wake_watchers()


async def _store(exchange: Exchange, draft: Draft, status: str) -> None:
    deadline = time.monotonic() + _OUTAGE_SECONDS
    while True:
        try:
            return await in_thread(store.store_answer, exchange, draft, status)
        except OperationalError:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(CHECKPOINT_SECONDS)


async def _still_wanted(answer: Turn, draft: Draft, checks_access: bool = False) -> bool:
    try:
        if checks_access and (
            await in_thread(standing_of, answer.owner_id, draft.grounds) == Standing.WITHHELD
        ):
            draft.status, draft.notice = Turn.Status.FAILED, EvidenceGone().detail
            return False
        return await in_thread(store.checkpoint, answer, draft.text)
    except DatabaseError:
        logger.warning("Answer %s missed a checkpoint.", answer.pk, exc_info=True)
        return True


def _final_status(answer: Turn, run: _Run) -> str:
    if run.draft.status != Turn.Status.STREAMING:
        return run.draft.status
    if run.work.cancelled():
        return Turn.Status.STOPPED
    error = run.work.exception()
    if error is None:
        return Turn.Status.COMPLETE
    if isinstance(error, EvidenceGone):
        run.draft.notice = error.detail
    elif outage := as_outage(error):
        run.draft.notice = outage.detail
    elif not isinstance(error, NotFound | SignedOut):
        logger.error("Answer %s failed.", answer.pk, exc_info=error)
        run.draft.notice = "Something went wrong on the server."
    return Turn.Status.FAILED


def load_answer(conversation_id: UUID, answer_id: UUID) -> Turn:
    answer = fetch(Turn, answer_id)
    if not answer or (answer.conversation_id, answer.role) != (conversation_id, "assistant"):
        raise NotFound("This answer does not exist, or was deleted.")
    has_lapsed = answer.lease_until and answer.lease_until < timezone.now()
    if has_lapsed and fail_abandoned(Turn.objects.filter(pk=answer_id)):
        return load_answer(conversation_id, answer_id)
    return as_their_owner_reads([answer])[0]


async def follow(conversation_id: UUID, answer_id: UUID) -> AsyncIterator[str | Turn]:
    """Yields all the text so far, again and again, and last the ended turn.

    A slow reader skips states and loses no text. The caller has checked access to the answer.
    """
    while True:
        if draft := draft_of(answer_id):
            changed = draft.changed
            yield draft.text
            await changed.wait()
            continue
        answer = await in_thread(load_answer, conversation_id, answer_id)
        yield answer.content
        if answer.status != Turn.Status.STREAMING:
            yield answer
            return
        await asyncio.sleep(_POLL_SECONDS)


async def ended_answer(conversation_id: UUID, answer_id: UUID) -> Turn:
    states = follow(conversation_id, answer_id)
    (answer,) = [state async for state in states if isinstance(state, Turn)]
    return answer
