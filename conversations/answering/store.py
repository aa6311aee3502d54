"""Stores an answer as it is written. Each write first checks that the answer is still wanted."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Exists, QuerySet
from django.utils import timezone

from conversations.answering.exchange import Draft, Exchange
from conversations.governance.erasure.redaction import FORGOTTEN, REDACTED
from conversations.governance.erasure.sources import without_quotes
from conversations.history.citations import cited_numbers, without_citations
from conversations.history.conversations import lock_conversations
from conversations.memory.models import MemoryState, RecallEntry, UsedMemory
from conversations.memory.recall.search import TURN, Memory
from conversations.memory.state import allow_learning, lock_memory, request_work, state_of
from conversations.models import Conversation, Source, Trace, Turn, UsedTurn
from knowledge.models import Passage
from knowledge.search.ranking import Hit
from ragchat.accounts.encryption import seal
from ragchat.base.errors import NotFound, SignedOut
from ragchat.base.jobs import new_lease
from ragchat.base.threads import in_thread

INTERRUPTED = "The server stopped before this answer was finished."
_FEWEST_TO_SUMMARISE = 6


class EvidenceGone(Exception):
    """A document or turn that an answer was about to use has just been deleted."""


def store_evidence(
    answer: Turn, hits: Sequence[Hit], turn_ids: Sequence[UUID], memories: Sequence[Memory] = ()
) -> None:
    """Replaces any earlier evidence, as when the model fails and the answer is quoted instead."""
    try:
        _replace_evidence(answer, hits, turn_ids, memories)
    except IntegrityError:  # the foreign keys are checked as it commits, so nothing slips between
        raise EvidenceGone from None


@transaction.atomic
def _replace_evidence(
    answer: Turn, hits: Sequence[Hit], turn_ids: Sequence[UUID], memories: Sequence[Memory]
) -> None:
    if memories:
        lock_memory(answer.owner_id)
    if not lock_if_streaming(answer):
        raise NotFound("This answer was deleted.")
    links = (Source, UsedTurn, UsedMemory)
    earlier = reduce(or_, (Exists(model.objects.filter(answer=answer)) for model in links))
    if Turn.objects.filter(earlier, pk=answer.pk).exists():
        for model in links:
            model.objects.filter(answer=answer).delete()
    stored = Passage.objects.filter(pk__in=[hit.passage_id for hit in hits])
    passage_ids = set(stored.values_list("pk", flat=True))
    Source.objects.bulk_create(
        Source(
            answer=answer,
            owner_id=answer.owner_id,
            number=number,
            document_id=None if hit.attached else hit.document_id,
            attachment_id=hit.document_id if hit.attached else None,
            passage_id=hit.passage_id if hit.passage_id in passage_ids else None,
            page=hit.page,
            heading=hit.heading,
            text=hit.text,
        )
        for number, hit in enumerate(hits, 1)
    )
    UsedTurn.objects.bulk_create(UsedTurn(answer=answer, turn_id=pk) for pk in turn_ids)
    recalled = [memory.id for memory in memories if memory.kind == TURN]
    if recalled and RecallEntry.objects.filter(turn__in=recalled).count() < len(recalled):
        raise EvidenceGone  # forgotten, or memory was turned off, since it was recalled
    if any(map(_is_redacted_since, memories)):
        raise EvidenceGone
    UsedMemory.objects.bulk_create(
        UsedMemory(answer=answer, why=" ".join(memory.why), **{f"{memory.kind}_id": memory.id})
        for memory in memories
    )


def _is_redacted_since(memory: Memory) -> bool:
    if memory.kind != TURN or memory.role != Turn.Role.ASSISTANT:
        return False
    content = Turn.objects.values_list("content", flat=True).get(pk=memory.id)
    recalled, now = ("".join(without_citations(text).split()) for text in (memory.text, content))
    return REDACTED in content and recalled.strip("…") not in now


def checkpoint(answer: Turn, text: str) -> bool:
    """Saves the text so far and renews the lease. False once the answer should stop."""
    try:
        content = seal(answer.owner_id, text)
    except SignedOut:  # the account was erased
        return False
    wanted = _streaming(answer).filter(stop_requested=False)
    return bool(wanted.update(content=content, lease_until=new_lease()))


def store_answer(answer: Turn, draft: Draft, status: str) -> None:
    cited = cited_numbers(draft.text, [hit.text for hit in draft.sources])
    with transaction.atomic():
        state = state_of(answer.owner_id)
        if state.is_active:
            state = lock_memory(answer.owner_id)
        if not lock_if_streaming(answer):
            return
        _queue_memory_work(state, answer)
        Turn.objects.filter(pk=answer.pk).update(
            status=status,
            lease_until=None,
            content=seal(answer.owner_id, _still_quotable(answer, draft)),
            mode=draft.mode,
            declined=draft.declined,
            general_knowledge=draft.general_knowledge,
            notice=f"{draft.notice} {draft.aside}".strip(),
        )
        if draft.declined:
            Source.objects.filter(answer=answer).update(cited=False)
        elif cited:
            Source.objects.filter(answer=answer, number__in=cited).update(cited=True)
        # Ended before its evidence was stored, it has no link by which to erase a borrowed word.
        is_linked = not draft.query_turns or answer.used_turns.exists()
        Trace.objects.filter(answer=answer).update(
            query=seal(answer.owner_id, draft.query if is_linked else ""), figures=draft.figures
        )


def request_stop(conversation_id: UUID) -> None:
    streaming = Turn.objects.filter(conversation=conversation_id, status=Turn.Status.STREAMING)
    streaming.update(stop_requested=True)


def fail_abandoned(turns: QuerySet[Turn]) -> bool:
    abandoned = turns.filter(status=Turn.Status.STREAMING, lease_until__lt=timezone.now())
    return abandoned.exists() and bool(
        abandoned.update(status=Turn.Status.FAILED, notice=INTERRUPTED, lease_until=None)
    )


def _queue_memory_work(state: MemoryState, answer: Turn) -> None:
    learns = state.is_active and not answer.conversation.temporary
    if learns:
        allow_learning(state, list(filter(None, [answer.parent_id, answer.pk])))
    if learns or answer.number >= _FEWEST_TO_SUMMARISE:
        request_work([answer.conversation_id])


def _still_quotable(answer: Turn, draft: Draft) -> str:
    """A document or a memory may have been deleted since it was quoted."""
    if draft.mode == Turn.Mode.RECALLED:
        is_whole = UsedMemory.objects.filter(answer=answer).count() == len(draft.memories)
        return draft.text if is_whole else FORGOTTEN
    if draft.mode != Turn.Mode.QUOTED:
        return draft.text
    kept = Source.objects.filter(answer=answer).values_list("number", flat=True)
    gone = set(range(1, len(draft.sources) + 1)) - set(kept)
    return without_quotes(draft.text, gone) if gone else draft.text


def lock_if_streaming(answer: Turn) -> bool:
    """The conversation first, as erasure does, or the two could deadlock."""
    lock_conversations(Conversation.objects.filter(pk=answer.conversation_id))
    return bool(_streaming(answer).select_for_update(no_key=True).values_list("pk"))


def _streaming(answer: Turn) -> QuerySet[Turn]:
    return Turn.objects.filter(pk=answer.pk, status=Turn.Status.STREAMING)


async def use(
    exchange: Exchange,
    draft: Draft,
    sources: Sequence[Hit],
    turn_ids: Sequence[UUID],
    memories: Sequence[Memory],
) -> None:
    turn_ids = list({*turn_ids, *draft.query_turns})
    if exchange.is_stored:
        await in_thread(store_evidence, exchange.answer, sources, turn_ids, memories)
    draft.sources, draft.turn_ids, draft.memories = sources, turn_ids, memories
    now = timezone.now()
    draft.figures["memory_days"] = [max((now - each.said_at).days, 0) for each in memories]
