"""A person's facts, and which of them hold. Of the approved facts on one topic, the one said last
is current. Nothing records that, so erasing a later fact makes the one before it current again."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from uuid import UUID

import numpy as np
from cachetools import LRUCache
from django.utils import timezone

from conversations.memory.models import Fact, FactSource, MemoryState
from conversations.memory.reading.claims import CORRECTED, can_replace, capitalised_in
from conversations.models import Conversation, Project
from knowledge.search.terms import terms_of
from ragchat.base.errors import NotFound

_PEOPLE_CACHED = 500

# The project whose memory is its own, or None for all of a person's other conversations.
Scope = UUID | None


class Status(StrEnum):
    PROPOSED = "proposed"
    CURRENT = "current"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"  # said only on branches that are not shown


@dataclass(frozen=True)
class Origin:
    turn: UUID
    conversation: UUID
    quote: str
    said_at: datetime
    scope: Scope


@dataclass(frozen=True)
class KnownFact:
    row: Fact
    origins: tuple[Origin, ...]
    scopes: frozenset[Scope]
    terms: frozenset[str]
    held_until: datetime | None = None
    is_withdrawn: bool = False
    is_void: bool = False  # it has expired, or was never true

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.row.names.splitlines()) or capitalised_in(self.row.text)

    @property
    def times(self) -> list[datetime]:
        typed = [self.row.created_at] if self.row.by_hand or not self.origins else []
        return sorted([*typed, *(origin.said_at for origin in self.origins)])

    @property
    def status(self) -> Status:
        if self.is_withdrawn:
            return Status.WITHDRAWN
        if self.held_until:
            return Status.SUPERSEDED
        return Status.CURRENT if self.row.approved else Status.PROPOSED

    def vector(self, embedder_id: str) -> np.ndarray | None:
        is_usable = self.row.vector and self.row.embedder == embedder_id
        return np.frombuffer(self.row.vector, "<f2").astype(np.float32) if is_usable else None


_lock = threading.Lock()
_cache = LRUCache[UUID, tuple[int, list[KnownFact]]](_PEOPLE_CACHED)


def scope_of(project: Project | None) -> Scope:
    return project.pk if project and project.own_memory else None


def scope_of_conversation(conversation: Conversation) -> Scope:
    return scope_of(conversation.project)


def facts_in(state: MemoryState, scope: Scope) -> list[KnownFact]:
    """As a conversation in that scope knows them, oldest first."""
    facts = [
        replace(fact, origins=tuple(origin for origin in fact.origins if origin.scope == scope))
        if len(fact.scopes) > 1
        else fact
        for fact in _cached(state)
        if scope in fact.scopes and not fact.is_withdrawn
    ]
    return _with_ends(facts)


def withdrawn_in(state: MemoryState, scope: Scope) -> list[KnownFact]:
    return [fact for fact in _cached(state) if scope in fact.scopes and fact.is_withdrawn]


def all_facts(state: MemoryState) -> list[KnownFact]:
    """Newest first. One that is in two scopes counts as current if it is in either."""
    facts = _cached(state)
    ends = defaultdict(list)
    for scope in {scope for fact in facts for scope in fact.scopes}:
        for fact in facts_in(state, scope):
            ends[fact.row.pk].append(fact.held_until)
    merged = [
        replace(fact, held_until=max(filter(None, ends[fact.row.pk])))
        if not fact.is_withdrawn and all(ends[fact.row.pk])
        else fact
        for fact in facts
    ]
    return sorted(merged, key=lambda fact: (fact.times[-1], fact.row.created_at), reverse=True)


def fact_with_history(state: MemoryState, fact_id: UUID) -> tuple[KnownFact, list[KnownFact]]:
    """Its history is the others on its topic, oldest first."""
    facts = all_facts(state)
    fact = next((each for each in facts if each.row.pk == fact_id), None)
    if fact is None:
        raise NotFound("This memory does not exist, or was deleted.")
    return fact, [
        other
        for other in reversed(facts)
        if other is not fact and other.row.topic == fact.row.topic and other.scopes & fact.scopes
        if not other.is_withdrawn
    ]


def load_facts(owner_id: UUID) -> list[KnownFact]:
    """Past the cache, for a transaction that is changing them."""
    apart = set(
        Project.objects.filter(owner=owner_id, own_memory=True).values_list("pk", flat=True)
    )
    shown: dict[UUID, list[Origin]] = defaultdict(list)
    aside: dict[UUID, list[Origin]] = defaultdict(list)
    sources = FactSource.objects.filter(owner=owner_id).order_by("turn__created_at")
    for fact_id, turn, conversation, quote, said_at, project, off_branch in sources.values_list(
        "fact",
        "turn",
        "turn__conversation",
        "quote",
        "turn__created_at",
        "turn__conversation__project",
        "turn__off_branch",
    ):
        scope = project if project in apart else None
        origin = Origin(turn, conversation, quote, said_at, scope)
        (aside if off_branch else shown)[fact_id].append(origin)
    facts = []
    for row in Fact.objects.filter(owner=owner_id):
        is_withdrawn = bool(aside[row.pk]) and not shown[row.pk] and not row.by_hand
        origins = tuple((aside if is_withdrawn else shown)[row.pk])
        scopes = {origin.scope for origin in origins}
        if row.by_hand or not scopes:
            scopes.add(row.project_id if row.project_id in apart else None)
        terms = frozenset(terms_of(f"{row.text} {row.topic}"))
        facts.append(KnownFact(row, origins, frozenset(scopes), terms, is_withdrawn=is_withdrawn))
    return facts


def drop_facts(owner_id: UUID) -> None:
    with _lock:
        _cache.pop(owner_id, None)


def _cached(state: MemoryState) -> list[KnownFact]:
    with _lock:
        version, facts = _cache.get(state.pk, (-1, []))
    if version != state.facts_version:
        facts = load_facts(state.pk) if state.facts_version else []
        with _lock:
            _cache[state.pk] = (state.facts_version, facts)
    return facts


def _with_ends(facts: Iterable[KnownFact]) -> list[KnownFact]:
    now = timezone.now()
    ended: list[KnownFact] = []
    later: dict[str, list[KnownFact]] = defaultdict(list)
    for fact in sorted(facts, key=lambda fact: (fact.times[-1], fact.row.created_at), reverse=True):
        row = fact.row
        ends = [end for end in (row.expires_at, row.corrected_at) if end and end <= now]
        is_void = bool(ends)
        # A proposal ends another at once, but an approved fact only when it is approved too.
        successors = (f for f in reversed(later[row.topic]) if f.row.approved or not row.approved)
        if successor := next((f for f in successors if _succeeds(f.row, row)), None):
            ends.append(min(time for time in successor.times if time >= fact.times[-1]))
            is_void |= successor.row.value.startswith(CORRECTED)
        later[row.topic].append(fact)
        ended.append(replace(fact, held_until=min(ends), is_void=is_void) if ends else fact)
    return ended[::-1]


def _succeeds(later: Fact, earlier: Fact) -> bool:
    return later.value == earlier.value or can_replace(later.value, earlier.value)
