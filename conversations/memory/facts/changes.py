"""Adding and changing facts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from conversations.memory.facts.timeline import Scope, load_facts, scope_of
from conversations.memory.models import Consent, Fact, FactSource, MemoryState
from conversations.memory.reading.claims import CORRECTED, Claim, can_replace, overlap
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.rules import claim_of
from conversations.memory.state import lock_memory, may_embed, note_change, state_of
from conversations.models import Project, Turn
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound, Refusal
from ragchat.base.text import clean_line
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable

NO_SECRETS = "Passwords, keys and card numbers are never remembered."
_MARKS = ("sensitive", "approved", "core", "pinned")


@dataclass(frozen=True)
class Candidate:
    """A fact that is ready to be written, or to be found a repeat."""

    fact: Fact
    quote: str
    turn: Turn | None = None
    follows: bool = False


def candidate(owner_id: UUID, claim: Claim, turn: Turn | None, approved: bool) -> Candidate:
    """Embeds, so call it outside any transaction."""
    fact = Fact(
        owner_id=owner_id,
        text=claim.text,
        topic=claim.topic,
        value=claim.value,
        names="\n".join(claim.names),
        approved=approved,
        sensitive=claim.sensitive,
        core=claim.core and not claim.sensitive,
        expires_at=claim.expires_at,
        by_hand=turn is None,
    )
    fact.vector, fact.embedder = vector_of(owner_id, claim.text)
    return Candidate(fact, claim.quote, turn, claim.follows)


def vector_of(owner_id: UUID, text: str) -> tuple[bytes, str]:
    """A fact that gets none is found by its words until the sweep embeds it."""
    if may_embed(owner_id):
        with suppress(EmbedderUnavailable):
            model = embedder()
            return model.embed_passages([text])[0].astype("<f2").tobytes(), model.id
    return b"", ""


def store_facts(state: MemoryState, scope: Scope, candidates: Sequence[Candidate]) -> list[Fact]:
    """Returns each candidate's own fact, or the one that it repeats. The caller holds the lock."""
    said: dict[str, list[tuple[datetime, Fact]]] = defaultdict(list)
    alike: dict[str, Fact] = {}
    read_before: dict[UUID, dict[Fact, str]] = defaultdict(dict)  # each turn's facts and quotes
    for known in load_facts(state.pk) if candidates else []:
        if scope in known.scopes:
            if not known.row.corrected_at:
                said[known.row.topic] += [(time, known.row) for time in known.times]
            alike[known.row.text] = known.row
            for origin in known.origins:
                read_before[origin.turn][known.row] = origin.quote
    stored = []
    for each in candidates:
        said_at = each.turn.created_at if each.turn else timezone.now()
        if (twin := alike.get(each.fact.text)) and not each.follows:
            each.fact.topic, each.fact.value = twin.topic, twin.value
        quotes = read_before[each.turn.pk] if each.turn else {}
        if fact := next((f for f, quote in quotes.items() if overlap(quote, each.quote)), None):
            if fact.corrected_at:  # those words are wrong, however they are read
                continue
            del quotes[fact]
            _read_again(fact, each)
        elif fact := _repeated(said[each.fact.topic], each.fact.value, said_at):
            _renew(fact, each)
        else:
            fact = each.fact
            fact.save(force_insert=True)
            if fact.value.startswith(CORRECTED):  # it stays wrong if its correction is erased
                _void(_before(said[fact.topic], said_at))
        if each.turn:
            FactSource.objects.get_or_create(
                fact=fact, turn=each.turn, defaults={"owner_id": state.pk, "quote": each.quote}
            )
        said[fact.topic].append((said_at, fact))
        stored.append(fact)
    if stored:
        note_change(state.pk, "facts_version")
    return stored


def hold_back(state: MemoryState, turn_ids: Collection[UUID]) -> None:
    """For messages that have turned out to be private, in nobody knows which of their words."""
    taken = Fact.objects.filter(sources__turn__in=turn_ids, sensitive=False, by_hand=False)
    if taken.update(sensitive=True, approved=False, core=False, pinned=False):
        note_change(state.pk, "facts_version")


def add_by_hand(user: User, text: str, project: Project | None = None) -> Fact:
    """What people type on the memory page themselves needs no approval."""
    new = candidate(user.pk, _typed_claim(user, text), None, approved=True)
    new.fact.project = project
    with transaction.atomic():
        (fact,) = store_facts(_lock_active(user), scope_of(project), [new])
        record("memory.added", user.pk, fact.pk)
    return fact


def add_by_program(user: User, text: str) -> Fact:
    """A model may have chosen it, so it needs the same approval as a fact from a conversation."""
    new = candidate(user.pk, _typed_claim(user, text), None, approved=False)
    with transaction.atomic():
        state = _lock_active(user)
        new.fact.approved = state.consent == Consent.ON and not new.fact.sensitive
        (fact,) = store_facts(state, None, [new])
        record("memory.added", user.pk, fact.pk)
    return fact


def change_fact(user: User, fact: Fact, text: str | None = None, **marks: bool) -> UUID:
    """Returns its id, which is a new one if the text is new."""
    text = fact.text if text is None else clean_line(text)
    is_new = text != fact.text
    if marks.get("pinned") and (fact.sensitive or (is_new and _typed_claim(user, text).sensitive)):
        raise Refusal("A sensitive memory cannot be pinned: it would go with every question.")
    if is_new:
        fact = correct_fact(user, fact.pk, text)
    if marks:
        mark_fact(user, fact.pk, **marks)
    return fact.pk


def correct_fact(user: User, fact_id: UUID, text: str) -> Fact:
    """The correction takes the old fact's topic, so the old one becomes its history."""
    old = next((known for known in load_facts(user.pk) if known.row.pk == fact_id), None)
    if old is None:
        raise NotFound("This memory does not exist, or was deleted.")
    claim = _typed_claim(user, text)
    replaces = claim.topic == old.row.topic and can_replace(claim.value, old.row.value)
    value = claim.value if replaces else CORRECTED + text
    is_sensitive = claim.sensitive or old.row.sensitive
    claim = replace(claim, topic=old.row.topic, value=value, sensitive=is_sensitive)
    new = candidate(user.pk, claim, None, approved=True).fact
    new.pinned, new.core = (
        old.row.pinned and not is_sensitive,
        (old.row.core or new.core) and not is_sensitive,
    )
    new.project_id = None if None in old.scopes else min(filter(None, old.scopes))
    with transaction.atomic():
        _lock_active(user)
        if not Fact.objects.filter(pk=fact_id).exists():
            raise NotFound("This memory was deleted.")
        new.save(force_insert=True)
        _void(old.row)
        note_change(user.pk, "facts_version")
        record("memory.corrected", user.pk, fact_id)
    return new


@transaction.atomic
def mark_fact(user: User, fact_id: UUID, **marks: bool) -> None:
    """Pins, unpins or approves."""
    lock_memory(user.pk)
    if not user.facts.filter(pk=fact_id).update(**marks):
        raise NotFound("This memory does not exist, or was deleted.")
    note_change(user.pk, "facts_version")
    record("memory.marked", user.pk, fact_id, **marks)


def _repeated(said: list[tuple[datetime, Fact]], value: str, at: datetime) -> Fact | None:
    """Only a neighbour in time is repeated: going back to an old employer is a new fact."""
    after = min((each for each in said if each[0] > at), key=lambda each: each[0], default=None)
    neighbours = (_before(said, at), after[1] if after else None)
    return next((fact for fact in neighbours if fact and fact.value == value), None)


def _before(said: list[tuple[datetime, Fact]], at: datetime) -> Fact | None:
    before = max((each for each in said if each[0] <= at), key=lambda each: each[0], default=None)
    return before[1] if before else None


def _void(fact: Fact | None) -> None:
    if fact:
        Fact.objects.filter(pk=fact.pk).update(corrected_at=timezone.now(), pinned=False)


def _read_again(fact: Fact, again: Candidate) -> None:
    """The fact stays as it is worded, and gains what a model knows better than the rules."""
    new = again.fact
    _heed_sensitivity(fact, new)
    if again.follows:
        fact.topic, fact.value = new.topic, new.value
    fact.names = "\n".join(name for name in new.names.splitlines() if name in fact.text)
    fact.save(update_fields=[*_MARKS, "topic", "value", "names"])


def _heed_sensitivity(fact: Fact, new: Fact) -> None:
    if new.sensitive and not (fact.sensitive or fact.by_hand):
        fact.sensitive, fact.approved, fact.core, fact.pinned = True, False, False, False


def _renew(fact: Fact, repeat: Candidate) -> None:
    new = repeat.fact
    _heed_sensitivity(fact, new)
    # Saying a sensitive thing again in a chat does not approve it.
    fact.approved |= new.approved and (new.by_hand or not fact.sensitive)
    if fact.expires_at:
        fact.expires_at = new.expires_at and max(fact.expires_at, new.expires_at)
    changed = [*_MARKS, "expires_at"]
    if new.by_hand:  # it now outlives its turns, so it may not keep their words
        fact.by_hand, fact.project_id = True, new.project_id
        fact.text, fact.vector, fact.embedder = new.text, new.vector, new.embedder
        fact.names = new.names
        changed += ["by_hand", "project", "text", "vector", "embedder", "names"]
    fact.save(update_fields=changed)


def _typed_claim(user: User, text: str) -> Claim:
    _require_active(state_of(user.pk))  # before the embedder is sent it
    if holds_secret(text):
        raise Refusal(NO_SECRETS)
    return claim_of(text, timezone.now())


def _lock_active(user: User) -> MemoryState:
    return _require_active(lock_memory(user.pk))


def _require_active(state: MemoryState) -> MemoryState:
    if not state.is_active:
        raise Conflict(f"Memory is {state.in_force}. Turn it on first.")
    return state
