"""Keeps background requests off the chat model while it answers someone, in any process.

A small server takes one request at a time, so a summary would hold up the next answer.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from conversations.assistants.models import Step
from conversations.models import Turn
from ragchat.base.jobs import stopping
from ragchat.base.prepared import prepared
from ragchat.base.threads import in_thread, run_from_job

T = TypeVar("T")
Request = Callable[[], Coroutine[Any, Any, T]]

PATIENCE_SECONDS = 30.0
_LOOK_SECONDS = 0.25
# Shared by a process's requests, or on a site that is never quiet each would wait in its turn.
_busy_since: float | None = None


class Overtaken(Exception):
    """What a request holds was erased or withdrawn while it waited."""


def between_answers(request: Request[T], may_send: Callable[[], bool]) -> T:
    """Waits for answers to end, and starts again if one begins, until its patience runs out."""
    return run_from_job(_between_answers(request, may_send))


async def _between_answers(request: Request[T], may_send: Callable[[], bool]) -> T:
    await in_thread(_is_answering)
    patient_until = (_busy_since or time.monotonic()) + PATIENCE_SECONDS

    async def must_yield() -> bool:
        is_patient = time.monotonic() < patient_until and not stopping.is_set()
        return is_patient and await in_thread(_is_answering)

    while True:
        while await must_yield():  # noqa: ASYNC110 (the answer may be another process's)
            await asyncio.sleep(_LOOK_SECONDS)
        if not await in_thread(may_send):
            raise Overtaken
        attempt = asyncio.create_task(request())
        try:
            while True:
                if (await asyncio.wait([attempt], timeout=_LOOK_SECONDS))[0]:
                    return attempt.result()
                if await must_yield():
                    break
        finally:
            attempt.cancel()
            await asyncio.wait([attempt])


def _is_answering() -> bool:
    global _busy_since
    is_answering = bool(_one_being_written(timezone.now()))
    _busy_since = (_busy_since or time.monotonic()) if is_answering else None
    return is_answering


@prepared
def _one_being_written(now: datetime) -> QuerySet[Turn, UUID]:
    streaming = Turn.objects.filter(status=Turn.Status.STREAMING, lease_until__gt=now)
    # One that waits for an approval leaves the model idle, and would use up the patience.
    return streaming.exclude(steps__status=Step.Status.WAITING).values_list("pk", flat=True)[:1]
