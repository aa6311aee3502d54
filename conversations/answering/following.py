"""Watches an answer until it ends, whichever process is writing it."""

import asyncio
from collections.abc import AsyncIterator
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from conversations.answering.answers import fail_abandoned
from conversations.answering.running import draft_of
from conversations.models import Turn
from ragchat.base.errors import NotFound
from ragchat.base.prepared import prepared
from ragchat.base.threads import in_thread

_POLL_SECONDS = 0.25


def load_answer(conversation_id: UUID, answer_id: UUID) -> Turn:
    if not (found := _answer(conversation_id, answer_id)):
        raise NotFound("This answer does not exist, or was deleted.")
    (answer,) = found
    has_lapsed = answer.lease_until and answer.lease_until < timezone.now()
    if has_lapsed and fail_abandoned(Turn.objects.filter(pk=answer_id)):
        return load_answer(conversation_id, answer_id)
    return answer


@prepared
def _answer(conversation_id: UUID, answer_id: UUID) -> QuerySet[Turn]:
    found = Turn.objects.filter(pk=answer_id, conversation=conversation_id, role="assistant")
    return found.select_related("rating")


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
