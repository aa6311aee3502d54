"""Keeps the indexes of the people who asked most recently, within MEMORY_CACHE_MB."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from conversations.memory.models import MemoryState, RecallEntry
from conversations.memory.recall.blocks import BLOCK_SIZE, Entry
from conversations.memory.recall.index import Index
from ragchat.base.prepared import prepared


@dataclass
class _Slot:
    index: Index = field(default_factory=Index)
    size_in_bytes: int = 0
    additions: int | None = None
    removals: int | None = None
    # Its own, so that loading one person's entries keeps nobody else waiting.
    lock: threading.Lock = field(default_factory=threading.Lock)


_slots: OrderedDict[UUID, _Slot] = OrderedDict()
_lock = threading.Lock()
_SLOT_BYTES = 2000  # so that empty ones are bounded too


def index_of(state: MemoryState) -> Index:
    """Rows are read after `state` was, so an index is never older than the versions it bears."""
    with _lock:
        slot = _slots.setdefault(state.pk, _Slot())
        _slots.move_to_end(state.pk)
    with slot.lock:
        if (slot.additions, slot.removals) != (state.additions, state.removals):
            if slot.removals != state.removals:
                slot.index, slot.removals, slot.additions = Index(), state.removals, None
            slot.index = _caught_up(slot.index, state.pk)
            slot.additions = state.additions
            slot.size_in_bytes = slot.index.size_in_bytes + _SLOT_BYTES
            _make_room(keep=state.pk)
        return slot.index


def holds(state: MemoryState) -> bool:
    """Whether the index is here, and lacks at most the newest entries."""
    slot = _slots.get(state.pk)
    return slot is not None and slot.removals == state.removals and slot.additions is not None


def warm(state: MemoryState) -> None:
    index_of(state)


def drop(owner_id: UUID) -> None:
    with _lock:
        _slots.pop(owner_id, None)


def _caught_up(index: Index, owner_id: UUID) -> Index:
    # In pages, so that the payloads are never all in memory beside the arrays made of them.
    while True:
        page = [Entry(*row) for row in _page(owner_id, index.last_id)]
        index = index.extended(page)
        if len(page) < BLOCK_SIZE:
            return index


@prepared
def _page(owner_id: UUID, after: int) -> QuerySet[RecallEntry, Any]:
    rows = RecallEntry.objects.filter(owner_id=owner_id, id__gt=after, turn__off_branch=False)
    return rows.order_by("id").values_list("id", "shared", "embedder", "payload")[:BLOCK_SIZE]


def _make_room(keep: UUID) -> None:
    with _lock:
        excess = sum(slot.size_in_bytes for slot in _slots.values())
        excess -= settings.MEMORY_CACHE_MB * 2**20
        for owner_id in list(_slots):
            if excess > 0 and owner_id != keep:
                excess -= _slots.pop(owner_id).size_in_bytes
