"""A person's memory state, and the work that is due on it.

Its lock comes after the index's, and before any conversation's.
"""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from conversations.memory.models import Learning, MemoryJob, MemoryState
from ragchat.base.jobs import send_on_commit
from ragchat.base.prepared import fetch, insert, prepared
from ragchat.inference.providers import reading_model
from ragchat.inference.recipients import host_of

WORK_ON_MEMORY = "conversations.tasks.work_on_memory"
EMBED_AGAIN = "conversations.tasks.embed_memory_again"


def state_of(owner_id: UUID) -> MemoryState:
    return fetch(MemoryState, owner_id) or MemoryState(owner_id=owner_id)


def lock_memory(owner_id: UUID) -> MemoryState:
    return _locked.first(owner_id) or _locked.build(owner_id).get_or_create(owner_id=owner_id)[0]


@prepared
def _locked(owner_id: UUID) -> QuerySet[MemoryState]:
    return MemoryState.objects.select_for_update(no_key=True).filter(pk=owner_id)


def may_send(owner_id: UUID, url: str) -> bool:
    """Whether they have agreed to their memories going to this address."""
    return host_of(url) in (state_of(owner_id).recipients or ())


def may_embed(owner_id: UUID) -> bool:
    return not settings.EMBEDDER_BASE_URL or may_send(owner_id, settings.EMBEDDER_BASE_URL)


def note_change(owner_id: UUID, *versions: str) -> None:
    MemoryState.objects.filter(pk=owner_id).update(**{name: F(name) + 1 for name in versions})


def allow_learning(state: MemoryState, turn_ids: Sequence[UUID]) -> None:
    """For turns of a conversation that feeds memory. The caller holds the memory lock."""
    if state.is_active:
        rows = ({"turn_id": pk, "owner_id": state.pk, "consent": state.consent} for pk in turn_ids)
        insert(Learning, rows, "ON CONFLICT DO NOTHING")


def unread_states() -> list[Learning.State]:
    """What only the rules have judged is read again once a model is connected."""
    states = [Learning.State.DUE, Learning.State.MODEL_FAILED]
    return [*states, Learning.State.DONE] if reading_model() else states


def request_work(conversation_ids: Sequence[UUID], wait: float = 0) -> None:
    """A job that waits some seconds gathers the messages that follow into one batch."""
    now = timezone.now()
    insert(
        MemoryJob,
        ({"conversation_id": pk, "requested_at": now} for pk in conversation_ids),
        "ON CONFLICT (conversation_id) DO UPDATE SET requested_at = excluded.requested_at",
    )
    if wait:
        _unclaimed.update(conversation_ids, lease_until=now + timedelta(seconds=wait))
    send_on_commit(WORK_ON_MEMORY, wait)


@prepared
def _unclaimed(conversation_ids: Sequence[UUID]) -> QuerySet[MemoryJob]:
    return MemoryJob.objects.filter(pk__in=conversation_ids, attempts=0)
