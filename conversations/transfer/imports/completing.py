"""Gives a conversation that was imported before what that import lacked, in its place."""

import re
from collections.abc import Container, Sequence
from uuid import UUID

from django.db.models import F

from conversations.memory.models import Learning, RecallEntry, Summary
from conversations.memory.state import note_change, request_work
from conversations.models import Share, Turn
from conversations.transfer.imports.storing import BATCH, Added, Transcript, settle_branches
from ragchat.base.notices import conversation_group, notify_on_commit

_WORD = re.compile(r"[^\W_]+")


def complete(
    transcripts: Sequence[Transcript], added: Added, thinned: Container[UUID]
) -> tuple[int, int]:
    """How many messages became fuller, and how many were not allowed to.

    The transcripts have just been stored. Those in `thinned` had messages deleted here.
    """
    new, completed, withheld = {turn.pk for turn in added.turns}, 0, 0
    for transcript in transcripts:
        pk = transcript.conversation.pk
        if pk in added.conversations:
            continue
        stored = Turn.objects.filter(conversation=pk)
        here = {turn.pk: turn for turn in stored.order_by("number")}
        offered = [each.turn for each in transcript.messages if each.turn.pk in here]
        fuller = [turn for turn in offered if _says_more(turn, here[turn.pk])]
        # What was erased from it may be in the words that were missing.
        if fuller and (pk in thinned or _has_forgotten(pk, list(here.values()))):
            fuller, withheld = [], withheld + len(fuller)
        for turn in fuller:
            here[turn.pk].content = turn.content
            here[turn.pk].save(update_fields=["content"])
        if fuller:
            _unshare(pk, {str(turn.pk) for turn in fuller})
        has_gaps = any(turn.parent_id in new and turn.pk not in new for turn in offered)
        if has_gaps:
            _put_in_order(pk, offered, here)
        if fuller or has_gaps:
            _renew(pk, next(iter(here.values())).owner_id)
        completed += len(fuller)
    return completed, withheld


def _says_more(offered: Turn, stored: Turn) -> bool:
    """And all that is here, so that no word is lost and no erasure's mark is written over."""
    if len(offered.content) <= len(stored.content):
        return False
    return set(_WORD.findall(stored.content)) <= set(_WORD.findall(offered.content))


def _unshare(pk: UUID, turn_ids: Container[str]) -> None:
    """A link shows no words but those that its owner saw."""
    for share in Share.objects.filter(conversation=pk):
        share.turns = [each for each in share.turns if each not in turn_ids]
        share.save(update_fields=["turns"])


def _has_forgotten(pk: UUID, turns: Sequence[Turn]) -> bool:
    barred = Learning.objects.filter(turn__conversation=pk, state=Learning.State.FORGOTTEN)
    return any(turn.forgotten for turn in turns) or barred.exists()


def _put_in_order(pk: UUID, offered: Sequence[Turn], here: dict[UUID, Turn]) -> None:
    """What was said here comes last, since a parent has the lower number."""
    parents = {turn.pk: turn.parent_id for turn in offered}
    ordered = [here[key] for key in parents] + [t for t in here.values() if t.pk not in parents]
    for number, turn in enumerate(ordered, 1):
        turn.number, turn.parent_id = number, parents.get(turn.pk, turn.parent_id)
    Turn.objects.filter(conversation=pk).update(number=-F("number"))  # no two may ever be alike
    Turn.objects.bulk_update(ordered, ["number", "parent"], BATCH)
    settle_branches([pk])


def _renew(pk: UUID, owner_id: UUID) -> None:
    Summary.objects.filter(pk=pk).delete()
    # An entry of no embedder's is made again, and the turn is not read for facts a second time.
    RecallEntry.objects.filter(turn__conversation=pk).update(embedder="")
    note_change(owner_id, "removals")
    request_work([pk])
    notify_on_commit(conversation_group(pk), "turns.erased")
