"""Learns from turns: facts from the person's own words, and entries for recall elsewhere.

The reading is slow and holds no lock, so consent and the turns are checked again as it is written.
"""

from collections import Counter
from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from conversations.assistants.models import Step
from conversations.memory.facts.changes import Candidate, candidate, hold_back, store_facts
from conversations.memory.facts.timeline import scope_of_conversation
from conversations.memory.models import PROGRESS, Consent, Learning, UsedMemory
from conversations.memory.readers import Batch, read_batch
from conversations.memory.reading.commands import Forget, command_in
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.recall.indexing import BATCH, Encoded, encoded, recallable, write_entries
from conversations.memory.recall.usable import drawn_on
from conversations.memory.state import lock_memory, state_of, unread_states
from conversations.models import Conversation, ImportedTurn, Turn
from ragchat.audit.log import record
from ragchat.base.notices import conversation_group, notify_on_commit


def learn_from(conversation: Conversation, spent: Counter[str]) -> bool:
    """One batch. False if there was nothing to do, or the model is out of reach."""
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
    candidates = [] if _has_several_speakers(conversation) else _candidates(batch)
    private = {turn.pk for turn in batch.turns if _is_private(turn, batch)}
    payloads = encoded(_shareable([turn for turn in batch.turns if turn.pk not in private]))
    with transaction.atomic():
        # After an erasure it reads again, as one of these turns may have been redacted.
        if lock_memory(state.pk).removals == state.removals:
            read = due.filter(pk__in=[turn.pk for turn in batch.turns])
            _write(conversation, read, candidates, payloads, private, batch.state)
    return True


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
    worthwhile = recallable(Turn.objects.filter(pk__in=[turn.pk for turn in allowed]))
    worthwhile = worthwhile.exclude(recall_entry__shared=True)
    worthwhile_ids = set(worthwhile.values_list("pk", flat=True))
    return [
        turn
        for turn in allowed
        if turn.pk in worthwhile_ids
        and not (command_in(turn.content) if turn.role == "user" else _may_repeat(turn))
    ]


def _may_repeat(answer: Turn) -> bool:
    """Whether it, or an answer before it, drew on something that must keep its own lineage."""
    so_far = UsedMemory.objects.filter(
        answer__conversation=answer.conversation_id, answer__number__lte=answer.number
    )
    links = drawn_on(so_far).exclude(why=PROGRESS)  # those `Usable` follows, so work can go on
    seen = Turn.objects.filter(
        Q(pk__in=answer.used_turns.values("turn")) | Q(pk__in=filter(None, [answer.parent_id]))
    )
    # What an outside tool returned goes stale, and its server alone knows how delicate it is.
    results = Step.objects.filter(status=Step.Status.DONE).exclude(server="")
    return links.exists() or results.filter(answer__parent__in=seen).exists()


def _write(
    conversation: Conversation,
    read: QuerySet[Turn],
    candidates: Sequence[Candidate],
    payloads: dict[UUID, Encoded],
    private: set[UUID],
    outcome: Learning.State,
) -> None:
    state = state_of(conversation.owner_id)
    current = Conversation.objects.filter(pk=conversation.pk).select_related("project").first()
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
    learned = Learning.objects.filter(pk__in=still_due)
    learned.update(state=outcome)
    learned.filter(pk__in=private).update(state=Learning.State.PRIVATE)
    if new := [each.fact.pk for each in candidates if each.fact in facts]:
        announce(conversation, new)


def announce(conversation: Conversation, fact_ids: Sequence[UUID]) -> None:
    record("memory.learned", None, conversation.owner_id, facts=len(fact_ids))
    ids = " ".join(map(str, fact_ids))
    notify_on_commit(conversation_group(conversation.pk), "memory.updated", facts=ids)
