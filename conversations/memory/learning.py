"""Learns from turns: facts from the person's own words, and entries for recall elsewhere.

The reading is slow and holds no lock, so consent and the turns are checked again as it is written.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from conversations.assistants.models import Step
from conversations.memory.facts.changes import Candidate, candidate, store_facts
from conversations.memory.facts.timeline import scope_of_conversation
from conversations.memory.models import Consent, Learning, UsedMemory
from conversations.memory.reading.by_model import UnusableReply, claims_by_model, worth_asking_model
from conversations.memory.reading.claims import Claim
from conversations.memory.reading.commands import Remember, command_in
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.rules import claim_of, claims_in
from conversations.memory.reading.sensitive import sensitive_kinds
from conversations.memory.recall.indexing import BATCH, Encoded, encoded, recallable, write_entries
from conversations.memory.state import lock_memory, state_of
from conversations.memory.yielding import between_answers
from conversations.models import Conversation, ImportedTurn, Turn
from ragchat.audit.log import record
from ragchat.base.notices import conversation_group, notify_on_commit
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.configured import chat_model

_MODEL_CALLS_AT_ONCE = 4  # then other conversations get their turn


@dataclass
class _Reading:
    turns: list[Turn] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    failed: list[UUID] = field(default_factory=list)
    model_calls: int = 0


def learn_from(conversation: Conversation) -> bool:
    """One batch. False if there was nothing to do."""
    state = state_of(conversation.owner_id)
    if not state.is_active:
        return False
    due = conversation.turns.filter(learning__state=Learning.State.DUE)
    turns = list(due.select_related("learning", "imported").order_by("number")[:BATCH])
    if not turns:
        return False
    reading = _read(turns, is_dialogue=_has_several_speakers(conversation))
    payloads = encoded(_shareable(reading.turns))
    with transaction.atomic():
        # After an erasure it reads again, as one of these turns may have been redacted.
        if lock_memory(state.pk).removals == state.removals:
            _write(conversation, reading, payloads, due)
    return True


def _read(turns: Sequence[Turn], is_dialogue: bool) -> _Reading:
    reading = _Reading()
    for turn in turns:
        if reading.model_calls == _MODEL_CALLS_AT_ONCE:
            break
        reading.turns.append(turn)
        if turn.role == Turn.Role.USER and not is_dialogue:
            trusted = turn.learning.consent == Consent.ON
            reading.candidates += [
                candidate(turn.owner_id, claim, turn, trusted and not claim.sensitive)
                for claim in _claims(turn, reading)
                if not claim.expires_at or claim.expires_at > timezone.now()
            ]
    return reading


def _claims(turn: Turn, reading: _Reading) -> list[Claim]:
    command, model = command_in(turn.content), chat_model()
    if isinstance(command, Remember) and not holds_secret(turn.content):
        return claims_asked_for(command, turn)
    if command:
        return []
    if model and worth_asking_model(turn.content):
        reading.model_calls += 1
        try:
            request = partial(claims_by_model, model, turn.content, turn.created_at)
            return between_answers(request, partial(_is_still_due, turn, model))
        except (ChatError, UnusableReply):
            reading.failed.append(turn.pk)
    return claims_in(turn.content, turn.created_at)


def _is_still_due(turn: Turn, model: ChatModel) -> bool:
    due = Learning.objects.filter(turn=turn, state=Learning.State.DUE)
    return model is chat_model() and state_of(turn.owner_id).is_active and due.exists()


def claims_asked_for(command: Remember, turn: Turn) -> list[Claim]:
    """ "Remember that I am Sam and live in York" is two facts; anything else is kept whole."""
    several = claims_in(command.statement, turn.created_at)
    return several if len(several) > 1 else [claim_of(command.statement, turn.created_at)]


def _has_several_speakers(conversation: Conversation) -> bool:
    """In an imported dialogue between people, nothing says which of them "I" is."""
    imported = ImportedTurn.objects.filter(turn__conversation=conversation, turn__role="user")
    return (
        len(set(imported.order_by("turn__number").values_list("speaker", flat=True)[:50]) - {""})
        > 1
    )


def _shareable(turns: Sequence[Turn]) -> list[Turn]:
    """An answer may repeat whatever went into it, so one that saw anything delicate stays put."""
    allowed = [turn for turn in turns if turn.learning.consent == Consent.ON]
    worthwhile = recallable(Turn.objects.filter(pk__in=[turn.pk for turn in allowed]))
    # A file is private to its conversation, and any answer after it may repeat it.
    worthwhile = worthwhile.exclude(role=Turn.Role.ASSISTANT, conversation__had_attachments=True)
    worthwhile_ids = set(worthwhile.values_list("pk", flat=True))
    return [
        turn
        for turn in allowed
        if turn.pk in worthwhile_ids
        and not holds_secret(turn.content)
        and (not command_in(turn.content) if turn.role == "user" else not _may_repeat(turn))
    ]


def _may_repeat(answer: Turn) -> bool:
    if UsedMemory.objects.filter(answer=answer).exclude(why="core").exists():
        return True
    seen = Turn.objects.filter(
        Q(pk__in=answer.used_turns.values("turn")) | Q(pk__in=filter(None, [answer.parent_id]))
    )
    # What an outside tool returned goes stale, and its server alone knows how delicate it is.
    results = Step.objects.filter(status=Step.Status.DONE).exclude(server="")
    if results.filter(answer__parent__in=seen).exists():
        return True
    texts = seen.filter(role=Turn.Role.USER).values_list("content", flat=True)
    return any(holds_secret(text) or sensitive_kinds(text) for text in texts)


def _write(
    conversation: Conversation,
    reading: _Reading,
    payloads: dict[UUID, Encoded],
    due: QuerySet[Turn],
) -> None:
    state = state_of(conversation.owner_id)
    current = Conversation.objects.filter(pk=conversation.pk).select_related("project").first()
    if not state.is_active or current is None:
        return
    read = due.filter(pk__in=[turn.pk for turn in reading.turns])
    still_due = set(read.values_list("pk", flat=True))
    candidates = [each for each in reading.candidates if each.turn and each.turn.pk in still_due]
    for each in candidates:
        each.fact.approved &= state.consent == Consent.ON
    facts = store_facts(state, scope_of_conversation(current), candidates)
    write_entries(state.pk, {pk: payloads[pk] for pk in still_due & set(payloads)}, shared=True)
    learned = Learning.objects.filter(pk__in=still_due)
    learned.update(state=Learning.State.DONE)
    if reading.failed:
        learned.filter(pk__in=reading.failed).update(state=Learning.State.MODEL_FAILED)
    if new := [each.fact.pk for each in candidates if each.fact in facts]:
        announce(conversation, new)


def announce(conversation: Conversation, fact_ids: Sequence[UUID]) -> None:
    record("memory.learned", None, conversation.owner_id, facts=len(fact_ids))
    ids = " ".join(map(str, fact_ids))
    notify_on_commit(conversation_group(conversation.pk), "memory.updated", facts=ids)
