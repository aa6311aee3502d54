"""A person's memory state. Its lock comes after the index's, and before any conversation's."""

from uuid import UUID

from django.db.models import F, QuerySet

from conversations.memory.models import MemoryState
from ragchat.base.prepared import prepared


def state_of(owner_id: UUID) -> MemoryState:
    return next(iter(_unlocked(owner_id)), None) or MemoryState(owner_id=owner_id)


def lock_memory(owner_id: UUID) -> MemoryState:
    if found := _locked(owner_id):
        return found[0]
    return MemoryState.objects.select_for_update(no_key=True).get_or_create(owner_id=owner_id)[0]


def note_change(owner_id: UUID, *versions: str) -> None:
    MemoryState.objects.filter(pk=owner_id).update(**{name: F(name) + 1 for name in versions})


@prepared
def _unlocked(owner_id: UUID) -> QuerySet[MemoryState]:
    return MemoryState.objects.filter(pk=owner_id)


@prepared
def _locked(owner_id: UUID) -> QuerySet[MemoryState]:
    return MemoryState.objects.filter(pk=owner_id).select_for_update(no_key=True)
