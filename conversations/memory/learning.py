"""Learns from turns: facts from the person's own words, and entries for recall elsewhere.

The reading is slow and holds no lock, so consent and the turns are checked again as it is written.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from conversations.assistants.models import Step
from conversations.memory.facts.changes import Candidate, candidate, hold_back, store_facts
from conversations.memory.facts.timeline import scope_of_conversation
from conversations.memory.models import PROGRESS, Consent, Learning, MemoryState, UsedMemory
from conversations.memory.readers import Batch, read_batch
from conversations.memory.reading.commands import Forget, command_in
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.recall.indexing import BATCH, Encoded, encoded, recallable, write_entries
from conversations.memory.recall.usable import drawn_on
from conversations.memory.state import lock_memory, state_of, unread_states
from conversations.models import Conversation, ImportedTurn, Turn, UsedTurn
from ragchat.audit.log import record
from ragchat.base.notices import conversation_group, notify_on_commit
from ragchat.base.prepared import fetch, prepared


def learn_from(conversation: Conversation, spent: Counter[str]) -> bool:
    """One batch. False if that was the last, or the model is out of reach."""
    state = state_of(conversation.owner_id)
    if not state.is_active:
        return False
    due = conversation.turns.filter(learning__state__in=unread_states())
    turns = list(due.select_related("learning", "imported").order_by("number")[:BATCH])
    if not turns:
        return False
    batch = read_batch(conversation, turns, spent)
    if batch.state == Learning.State.MODEL_FAILED:
        failed = Learning.objects.filter(turn__in=turns, turn__role=Turn.Role.USER)
        failed.filter(state__in=unread_states()).update(state=batch.state)
        return False
    has_claims = any(reading.claims for reading in batch.readings.values())
    candidates = (
        _candidates(batch) if has_claims and not _has_several_speakers(conversation) else []
    )
    private = {turn.pk for turn in batch.turns if _is_private(turn, batch)}
    payloads = encoded(_shareable([turn for turn in batch.turns if turn.pk not in private]))
    with transaction.atomic():
        # After an erasure it reads again, as one of these turns may have been redacted.
        now = lock_memory(state.pk)
        if now.removals != state.removals:
            return True
        read = due.filter(pk__in=[turn.pk for turn in batch.turns])
        _write(now, conversation, read, candidates, payloads, private, batch.state)
    return len(batch.turns) < len(turns) or len(turns) == BATCH


def _candidates(batch: Batch) -> list[Candidate]:
    candidates = []
    for turn in batch.turns:
        trusted = turn.learning.consent == Consent.ON
        for claim in batch.readings[turn.pk].claims if turn.pk in batch.readings else ():
            candidates.append(
                candidate(turn.owner_id, claim, turn, trusted and not claim.sensitive)
            )
            if turn.learning.state == Learning.State.DONE:  # or it would outlast its retention
                candidates[-1].fact.created_at = turn.created_at
    return candidates


def _is_private(turn: Turn, batch: Batch) -> bool:
    """Without a model, what seems sensitive is quoted to nobody but the person who said it."""
    if turn.role == Turn.Role.USER and isinstance(command_in(turn.content), Forget):
        return True  # nothing reads it, and its answer may repeat it
    reading = batch.readings.get(turn.pk) if batch.state != Learning.State.DONE else None
    return holds_secret(turn.content) or bool(reading and reading.is_private)


def _has_several_speakers(conversation: Conversation) -> bool:
    """In an imported dialogue between people, nothing says which of them "I" is."""
    imported = ImportedTurn.objects.filter(turn__conversation=conversation, turn__role="user")
    return (
        len(set(imported.order_by("turn__number").values_list("speaker", flat=True)[:50]) - {""})
        > 1
    )


def _shareable(turns: Sequence[Turn]) -> list[Turn]:
    allowed = [turn for turn in turns if turn.learning.consent == Consent.ON]
    worthwhile_ids = set(_not_yet_shared([turn.pk for turn in allowed]))
    return [
        turn
        for turn in allowed
        if turn.pk in worthwhile_ids
        and not (command_in(turn.content) if turn.role == "user" else _may_repeat(turn))
    ]


@prepared
def _not_yet_shared(ids: Sequence[UUID]) -> QuerySet[Turn, UUID]:
    worthwhile = recallable(Turn.objects.filter(pk__in=ids))
    return worthwhile.exclude(recall_entry__shared=True).values_list("pk", flat=True)


def _may_repeat(answer: Turn) -> bool:
    """Whether it, or an answer before it, drew on something that must keep its own lineage."""
    so_far = answer.conversation_id, answer.number
    drew_on_memory = _one_drawn_on(*so_far) or _one_whose_memory_went(*so_far)
    return bool(drew_on_memory or _one_result_seen(answer.pk, answer.parent_id))


@prepared
def _one_drawn_on(conversation_id: UUID, last: int) -> QuerySet[UsedMemory, int]:
    so_far = UsedMemory.objects.filter(
        answer__conversation=conversation_id, answer__number__lte=last
    )
    links = drawn_on(so_far).exclude(why=PROGRESS)  # those `Usable` follows, so work can go on
    return links.values_list("pk", flat=True)[:1]


@prepared
def _one_whose_memory_went(conversation_id: UUID, last: int) -> QuerySet[Turn, UUID]:
    """What expires takes its links with it, and leaves the words of the answers that used it."""
    drew = Turn.objects.filter(conversation=conversation_id, number__lte=last, used_memory=True)
    is_linked = Exists(UsedMemory.objects.filter(answer=OuterRef("pk"), used=True))
    is_barred = Q(learning__state=Learning.State.FORGOTTEN)
    return drew.filter(~is_linked | is_barred).values_list("pk", flat=True)[:1]


@prepared
def _one_result_seen(answer_id: UUID, question_id: UUID | None) -> QuerySet[Step, Any]:
    """What an outside tool returned goes stale, and its server alone knows how delicate it is."""
    earlier = UsedTurn.objects.filter(answer=answer_id).values("turn")
    seen = Turn.objects.filter(Q(pk__in=earlier) | Q(pk=question_id))
    results = Step.objects.filter(status=Step.Status.DONE).exclude(server="")
    return results.filter(answer__parent__in=seen).values_list("pk", flat=True)[:1]


def _write(
    state: MemoryState,
    conversation: Conversation,
    read: QuerySet[Turn],
    candidates: Sequence[Candidate],
    payloads: dict[UUID, Encoded],
    private: set[UUID],
    outcome: Learning.State,
) -> None:
    current = fetch(Conversation, conversation.pk)
    if not state.is_active or current is None:
        return
    still_due = set(read.values_list("pk", flat=True))
    candidates = [each for each in candidates if each.turn and each.turn.pk in still_due]
    for each in candidates:
        each.fact.approved &= state.consent == Consent.ON
    facts = store_facts(state, scope_of_conversation(current), candidates)
    explained = {each.turn.pk for each in candidates if each.turn and each.fact.sensitive}
    hold_back(state, (still_due & private) - explained)
    write_entries(state.pk, {pk: payloads[pk] for pk in still_due & set(payloads)}, shared=True)
    _learning.update(still_due - private, state=outcome)
    _learning.update(still_due & private, state=Learning.State.PRIVATE)
    if new := [each.fact.pk for each in candidates if each.fact in facts]:
        announce(conversation, new)


@prepared
def _learning(ids: Collection[UUID]) -> QuerySet[Learning]:
    return Learning.objects.filter(pk__in=ids)


def announce(conversation: Conversation, fact_ids: Sequence[UUID]) -> None:
    record("memory.learned", None, conversation.owner_id, facts=len(fact_ids))
    ids = " ".join(map(str, fact_ids))
    notify_on_commit(conversation_group(conversation.pk), "memory.updated", facts=ids)
