"""Stores an answer as it is written. Each write first checks that the answer is still wanted."""

from collections.abc import Collection
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.utils import timezone

from conversations.answering.basis import grounds_kept
from conversations.answering.checking import doubts_of
from conversations.answering.exchange import Draft, Exchange
from conversations.answering.remembering.marks import uses_in
from conversations.governance.erasure.redaction import FORGOTTEN
from conversations.history.checking.doubts import unsupported_in
from conversations.history.conversations import own_conversation
from conversations.memory.models import Consent, Learning, MemoryState, UsedMemory
from conversations.memory.recall.usable import drawn_from_elsewhere
from conversations.memory.state import allow_learning, lock_memory, request_work, state_of
from conversations.models import Basis, Source, Trace, Turn
from ragchat.accounts.encryption import seal
from ragchat.accounts.models import User
from ragchat.base.errors import SignedOut
from ragchat.base.jobs import new_lease
from ragchat.base.prepared import change, prepared
from ragchat.inference.providers import reading_model

INTERRUPTED = "The server stopped before this answer was finished."
_FEWEST_TO_SUMMARISE = 6


def checkpoint(answer: Turn, text: str) -> bool:
    """Saves the text so far and renews the lease. False once the answer should stop."""
    try:
        content = seal(answer.owner_id, text)
    except SignedOut:  # the account was erased
        return False
    return bool(
        _wanted.update(answer.pk, answer.owner_id, content=content, lease_until=new_lease())
    )


def store_answer(exchange: Exchange, draft: Draft, status: str) -> None:
    answer, cited = exchange.answer, draft.cited()
    kept, uses = grounds_kept(exchange, draft, cited), uses_in(exchange, draft)
    doubts = doubts_of(exchange, draft)
    draft.figures["unsupported"] = len(unsupported_in(draft.text, doubts))
    with transaction.atomic():
        state = state_of(answer.owner_id)
        if state.is_active:
            state = lock_memory(answer.owner_id)
        if not lock_if_streaming(answer):
            return
        if draft.is_private:
            _set_aside(answer, draft)
        _queue_memory_work(state, exchange)
        change(
            Turn,
            answer.pk,
            status=status,
            lease_until=None,
            content=seal(answer.owner_id, _still_quotable(answer, draft)),
            mode=draft.mode,
            model=draft.model[:200],
            doubts=doubts,
            declined=draft.declined,
            general_knowledge=draft.general_knowledge,
            notice=f"{draft.notice} {draft.aside}".strip(),
        )
        if kept != draft.grounds:
            documents = [each.document_id for each in kept if each.document_id]
            files = [each.attachment_id for each in kept if each.attachment_id]
            others = Basis.objects.exclude(document__in=documents).exclude(attachment__in=files)
            others.filter(answer=answer).delete()
        for pk, spans in uses.items():
            link = UsedMemory.objects.filter(Q(fact=pk) | Q(turn=pk), answer=answer)
            link.update(used=True, spans=spans)
        if uses or any(memory.sensitive for memory in draft.memories):
            drawn = Exists(drawn_from_elsewhere(answer.used_memories.all()))
            Turn.objects.filter(drawn, pk=answer.pk).update(used_memory=True)
        if cited:
            _numbered.update(answer.pk, cited, cited=True)
        # Ended before its evidence was stored, it has no link by which to erase a borrowed word.
        is_linked = not draft.query_turns or answer.used_turns.exists()
        query = seal(answer.owner_id, draft.query if is_linked else "")
        change(Trace, answer.pk, query=query, figures=draft.figures)


def request_stop(conversation_id: UUID) -> None:
    streaming = Turn.objects.filter(conversation=conversation_id, status=Turn.Status.STREAMING)
    streaming.update(stop_requested=True)


def fail_abandoned(turns: QuerySet[Turn]) -> bool:
    abandoned = turns.filter(status=Turn.Status.STREAMING, lease_until__lt=timezone.now())
    return abandoned.exists() and bool(
        abandoned.update(status=Turn.Status.FAILED, notice=INTERRUPTED, lease_until=None)
    )


def _queue_memory_work(state: MemoryState, exchange: Exchange) -> None:
    question, answer = exchange.question, exchange.answer
    learns = state.is_active and answer.conversation.feeds_memory
    if learns and answer.number > question.number + 1:  # tried again, perhaps under another choice
        learns = Learning.objects.filter(turn=question, consent=state.consent).exists()
    if learns:
        allow_learning(state, [question.pk, answer.pk])
    if learns or answer.number >= _FEWEST_TO_SUMMARISE:
        is_read = learns and reading_model() is not None
        request_work([answer.conversation_id], settings.READING_PAUSE_SECONDS * is_read)


def _set_aside(answer: Turn, draft: Draft) -> None:
    Turn.objects.filter(pk=answer.pk).update(forgotten=[[0, len(draft.text)]])
    never = {"owner_id": answer.owner_id, "consent": Consent.OFF, "state": Learning.State.FORGOTTEN}
    for pk in filter(None, [answer.parent_id, answer.pk]):
        Learning.objects.update_or_create(turn_id=pk, defaults=never)


def _still_quotable(answer: Turn, draft: Draft) -> str:
    """A memory may have been deleted since it was quoted."""
    used = UsedMemory.objects.filter(answer=answer)
    is_whole = draft.mode != Turn.Mode.RECALLED or used.count() == len(draft.memories)
    return draft.text if is_whole else FORGOTTEN


def lock_if_streaming(answer: Turn) -> bool:
    """The conversation first, as erasure does, or the two could deadlock."""
    own_conversation(answer.owner_id, answer.conversation_id, True)
    return bool(_locked_if_streaming(answer.pk))


def _streaming(answer_id: UUID) -> QuerySet[Turn]:
    return Turn.objects.filter(pk=answer_id, status=Turn.Status.STREAMING)


@prepared
def _locked_if_streaming(answer_id: UUID) -> QuerySet[Turn, UUID]:
    return _streaming(answer_id).select_for_update(no_key=True).values_list("pk", flat=True)


@prepared
def _wanted(answer_id: UUID, owner_id: UUID) -> QuerySet[Turn]:
    has_account = Exists(User.objects.filter(pk=owner_id, is_active=True))
    return _streaming(answer_id).filter(has_account, stop_requested=False)


@prepared
def _numbered(answer_id: UUID, numbers: Collection[int]) -> QuerySet[Source]:
    return Source.objects.filter(answer=answer_id, number__in=numbers)
