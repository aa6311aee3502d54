"""Stores an answer as it is written. Each write first checks that the answer is still wanted."""

from collections.abc import Sequence
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.answering.citations import cited_numbers
from conversations.answering.draft import Draft
from conversations.governance.quotes import without_quotes
from conversations.models import Conversation, Source, Trace, Turn, UsedTurn
from knowledge.models import Passage
from knowledge.search.ranking import Hit
from ragchat.accounts.encryption import seal
from ragchat.base.errors import NotFound, SignedOut
from ragchat.base.leases import new_lease

INTERRUPTED = "The server stopped before this answer was finished."


class EvidenceGone(Exception):
    """A document or turn that an answer was about to use has just been deleted."""


def store_evidence(answer: Turn, hits: Sequence[Hit], turn_ids: Sequence[UUID]) -> None:
    """Replaces any earlier evidence, as when the model fails and the answer is quoted instead."""
    try:
        _replace_evidence(answer, hits, turn_ids)
    except IntegrityError:  # the foreign keys are checked as it commits, so nothing slips between
        raise EvidenceGone from None


@transaction.atomic
def _replace_evidence(answer: Turn, hits: Sequence[Hit], turn_ids: Sequence[UUID]) -> None:
    if not _lock_if_streaming(answer):
        raise NotFound("This answer was deleted.")
    Source.objects.filter(answer=answer).delete()
    UsedTurn.objects.filter(answer=answer).delete()
    stored = Passage.objects.filter(pk__in=[hit.passage_id for hit in hits])
    passage_ids = set(stored.values_list("pk", flat=True))
    Source.objects.bulk_create(
        Source(
            answer=answer,
            owner_id=answer.owner_id,
            number=number,
            document_id=hit.document_id,
            passage_id=hit.passage_id if hit.passage_id in passage_ids else None,
            page=hit.page,
            heading=hit.heading,
            text=hit.text,
        )
        for number, hit in enumerate(hits, 1)
    )
    UsedTurn.objects.bulk_create(UsedTurn(answer=answer, turn_id=pk) for pk in turn_ids)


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
        if not _lock_if_streaming(answer):
            return
        Turn.objects.filter(pk=answer.pk).update(
            status=status,
            lease_until=None,
            content=seal(answer.owner_id, _still_quotable(answer, draft)),
            mode=draft.mode,
            declined=draft.declined,
            notice=draft.notice,
        )
        if draft.declined:
            Source.objects.filter(answer=answer).update(cited=False)
        elif cited:
            Source.objects.filter(answer=answer, number__in=cited).update(cited=True)
        Trace.objects.filter(answer=answer).update(
            query=seal(answer.owner_id, draft.query), figures=draft.figures
        )


def request_stop(conversation_id: UUID) -> None:
    streaming = Turn.objects.filter(conversation=conversation_id, status=Turn.Status.STREAMING)
    streaming.update(stop_requested=True)


def fail_abandoned(turns: QuerySet[Turn]) -> bool:
    abandoned = turns.filter(status=Turn.Status.STREAMING, lease_until__lt=timezone.now())
    return abandoned.exists() and bool(
        abandoned.update(status=Turn.Status.FAILED, notice=INTERRUPTED, lease_until=None)
    )


def _still_quotable(answer: Turn, draft: Draft) -> str:
    """A document may have been deleted since it was quoted."""
    if draft.mode != Turn.Mode.QUOTED:
        return draft.text
    kept = Source.objects.filter(answer=answer).values_list("number", flat=True)
    gone = set(range(1, len(draft.sources) + 1)) - set(kept)
    return without_quotes(draft.text, gone) if gone else draft.text


def _lock_if_streaming(answer: Turn) -> bool:
    """The conversation first, as erasure does, or the two could deadlock."""
    conversation = Conversation.objects.filter(pk=answer.conversation_id)
    return all(
        rows.select_for_update(no_key=True).values_list("pk")
        for rows in (conversation, _streaming(answer))
    )


def _streaming(answer: Turn) -> QuerySet[Turn]:
    return Turn.objects.filter(pk=answer.pk, status=Turn.Status.STREAMING)
