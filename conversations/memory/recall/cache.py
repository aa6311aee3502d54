"""Keeps the indexes of the people who asked most recently, within MEMORY_CACHE_MB."""

import threading
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from cachetools import LRUCache
from django.conf import settings
from django.db.models import QuerySet

from conversations.memory.models import MemoryState, RecallEntry
from conversations.memory.recall.blocks import BLOCK_SIZE, Entry
from conversations.memory.recall.index import Index
from ragchat.base.prepared import prepared

_SLOT_BYTES = 2000  # so that empty ones are bounded too


@dataclass
class _Slot:
    index: Index = field(default_factory=Index)
    additions: int | None = None
    removals: int | None = None
    # Its own, so that loading one person's entries keeps nobody else waiting.
    lock: threading.Lock = field(default_factory=threading.Lock)


def _new_slots(size: int) -> LRUCache[UUID, _Slot]:
    """An index that is larger than the whole cache is kept, alone."""
    return LRUCache(size, lambda slot: min(slot.index.size_in_bytes + _SLOT_BYTES, size))


_slots = _new_slots(settings.MEMORY_CACHE_MB * 2**20)
_lock = threading.Lock()


def index_of(state: MemoryState) -> Index:
    """Rows are read after `state` was, so an index is never older than the versions it bears."""
    with _lock:
        slot = _slots.setdefault(state.pk, _Slot())
    with slot.lock:
        if (slot.additions, slot.removals) != (state.additions, state.removals):
            if slot.removals != state.removals:
                slot.index, slot.removals, slot.additions = Index(), state.removals, None
            slot.index = _caught_up(slot.index, state.pk)
            slot.additions = state.additions
            with _lock:
                if _slots.get(state.pk) is slot:  # or an erasure has dropped it meanwhile
                    _slots[state.pk] = slot  # which weighs it again
        return slot.index


def holds(state: MemoryState) -> bool:
    """Whether the index is here, and lacks at most the newest entries."""
    with _lock:
        slot = _slots.get(state.pk)
    return slot is not None and slot.removals == state.removals and slot.additions is not None


def drop(owner_id: UUID) -> None:
    with _lock:
        _slots.pop(owner_id, None)


def _caught_up(index: Index, owner_id: UUID) -> Index:
    # In pages, so that the payloads are never all in memory beside the arrays made of them.
    while True:
        page = [Entry(*row) for row in _page_after(index.last_id, owner_id)]
        index = index.extended(page)
        if len(page) < BLOCK_SIZE:
            return index


@prepared
def _page_after(last_id: int, owner_id: UUID) -> QuerySet[RecallEntry, Any]:
    entries = RecallEntry.objects.filter(owner=owner_id, turn__off_branch=False, id__gt=last_id)
    return entries.order_by("id").values_list("id", "shared", "embedder", "payload")[:BLOCK_SIZE]
