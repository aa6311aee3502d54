"""Writes the entries by which turns are recalled."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from conversations.history.citations import without_citations
from conversations.memory.models import Learning, RecallEntry
from conversations.memory.recall.entries import Said, encode_turns
from conversations.memory.state import lock_memory, may_embed, note_change, state_of
from conversations.models import Conversation, Turn
from knowledge.ingestion.embedder_choice import has_yet_to_switch
from ragchat.accounts.encryption import seal
from ragchat.base.prepared import insert, prepared
from ragchat.inference.configured import embedder

BATCH = 64


def recallable(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    """The product's own stock replies, and its quotations of memory, are not worth recalling."""
    return turns.filter(
        status__in=[Turn.Status.COMPLETE, Turn.Status.STOPPED],
        mode__in=["", Turn.Mode.MODEL, Turn.Mode.QUOTED],
        declined=False,
    ).exclude(learning__state=Learning.State.FORGOTTEN)


class Encoded(NamedTuple):
    embedder: str
    payload: bytes


def encoded(turns: Sequence[Turn]) -> dict[UUID, Encoded]:
    """Embeds, so call it outside any transaction. The turns come with `imported`."""
    model = embedder()
    made = encode_turns([_said(turn) for turn in turns], model)
    return {turn.pk: Encoded(model.id, each) for turn, each in zip(turns, made, strict=True)}


def write_entries(owner_id: UUID, payloads: Mapping[UUID, Encoded], shared: bool) -> None:
    """For those of the turns that are still there. The caller holds the memory lock."""
    turn_ids = _recallable_among(payloads)
    if not turn_ids:
        return
    replaced, _ = RecallEntry.objects.filter(turn__in=turn_ids).only("pk").delete()
    entries = (
        {
            "turn_id": pk,
            "embedder": payloads[pk].embedder,
            "payload": seal(owner_id, payloads[pk].payload),
        }
        for pk in turn_ids
    )
    insert(RecallEntry, entries, owner_id=owner_id, shared=shared)
    note_change(owner_id, "additions", *(["removals"] if replaced else []))


@prepared
def _recallable_among(ids: Collection[UUID]) -> QuerySet[Turn, UUID]:
    found = recallable(Turn.objects.filter(pk__in=ids))
    return found.order_by("number").values_list("pk", flat=True)


def index_summarised(conversation: Conversation, last_number: int) -> bool:
    """Lets a conversation recall its own summarised part, which needs no consent."""
    removals = state_of(conversation.owner_id).removals
    summarised = conversation.turns.filter(number__lte=last_number, off_branch=False)
    lacking = recallable(summarised.filter(recall_entry=None))
    if not (payloads := encoded(_batch(lacking))):
        return False
    with transaction.atomic():
        if lock_memory(conversation.owner_id).removals != removals:  # one may be redacted by now
            return True
        still = lacking.filter(pk__in=payloads).values_list("pk", flat=True)
        write_entries(conversation.owner_id, {pk: payloads[pk] for pk in still}, shared=False)
    return True


def index_again(conversation: Conversation) -> bool:
    """Replaces entries that another embedder made."""
    if not _one_by_another(embedder().id, conversation.pk) or has_yet_to_switch():
        return False
    stale = recallable(conversation.turns.filter(recall_entry__isnull=False))
    stale = stale.exclude(recall_entry__embedder=embedder().id)
    if not may_embed(conversation.owner_id):
        stale = stale.filter(recall_entry__shared=False)
    payloads = encoded(_batch(stale))
    if payloads:
        with transaction.atomic():
            lock_memory(conversation.owner_id)
            for shared in (False, True):
                still = stale.filter(pk__in=payloads, recall_entry__shared=shared)
                again = {pk: payloads[pk] for pk in still.values_list("pk", flat=True)}
                write_entries(conversation.owner_id, again, shared)
    return bool(payloads)


@prepared
def _one_by_another(embedder_id: str, conversation_id: UUID) -> QuerySet[RecallEntry, int]:
    entries = RecallEntry.objects.filter(turn__conversation=conversation_id)
    return entries.exclude(embedder=embedder_id).values_list("pk", flat=True)[:1]


def _batch(turns: QuerySet[Turn]) -> list[Turn]:
    return list(turns.select_related("imported").order_by("number")[:BATCH])


def _said(turn: Turn) -> Said:
    imported = getattr(turn, "imported", None)
    return Said(
        turn_id=turn.pk,
        conversation_id=turn.conversation_id,
        number=turn.number,
        role=turn.role,
        speaker=imported.speaker if imported else "",
        text=without_citations(turn.content) if turn.mode else turn.content,
        said_at=turn.created_at,
    )
