"""What was deleted here stays out of an import, unless the person chooses to bring it back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from uuid import UUID

from conversations.models import Tombstone, Turn
from conversations.transfer.export.paging import in_batches
from conversations.transfer.imports.storing import Transcript

_IDS_AT_ONCE = 5000


def staying_deleted(ids: Iterable[UUID], brings_back: bool) -> set[UUID]:
    """The caller holds the memory lock, and stores the others in the same transaction."""
    deleted: set[UUID] = set()
    for some in in_batches(ids, _IDS_AT_ONCE):
        tombstones = Tombstone.objects.filter(pk__in=some)
        if brings_back:
            tombstones.delete()
        deleted.update(tombstones.values_list("pk", flat=True))
    return deleted


class Gaps:
    """The turns that are left out. What followed one follows the turn before it."""

    def __init__(self) -> None:
        self._before: dict[UUID | None, UUID | None] = {}
        self._questions: set[UUID] = set()

    def leaves_out(self, pk: UUID, parent: UUID | None, role: str, is_deleted: bool) -> bool:
        """Ask for a parent before its children. A question takes its answers with it."""
        if not is_deleted and not (role == Turn.Role.ASSISTANT and parent in self._questions):
            return False
        self._before[pk] = self.nearest(parent)
        if role == Turn.Role.USER:
            self._questions.add(pk)
        return True

    def nearest(self, pk: UUID | None) -> UUID | None:
        return self._before.get(pk, pk)


def without_deleted(
    transcripts: Sequence[Transcript], brings_back: bool
) -> tuple[list[Transcript], Counter[str]]:
    """For whole conversations. Also counts what was left out."""
    ids = [each.conversation.pk for each in transcripts]
    ids += [message.turn.pk for each in transcripts for message in each.messages]
    deleted, kept, counts = staying_deleted(ids, brings_back), [], Counter[str]()
    for transcript in transcripts:
        gaps, messages = Gaps(), []
        if transcript.conversation.pk in deleted:
            counts["conversations"] += 1
        else:
            deleted |= _leading_to(deleted, transcript)
            for message in transcript.messages:
                turn = message.turn
                if not gaps.leaves_out(turn.pk, turn.parent_id, turn.role, turn.pk in deleted):
                    turn.parent_id = gaps.nearest(turn.parent_id)
                    messages.append(message)
            kept.append(replace(transcript, messages=messages, head=gaps.nearest(transcript.head)))
        counts["turns"] += len(transcript.messages) - len(messages)
    return kept, counts


def _leading_to(deleted: set[UUID], transcript: Transcript) -> set[UUID]:
    """What an earlier import lacked, such as a paste, goes with the deleted turn that follows."""
    turns = [message.turn for message in transcript.messages]
    gone = {turn.pk for turn in turns} & deleted
    if gone:
        stored = Turn.objects.filter(conversation=transcript.conversation.pk)
        here = set(stored.values_list("pk", flat=True))
        for turn in reversed(turns):
            if turn.pk in gone and turn.parent_id and turn.parent_id not in here:
                gone.add(turn.parent_id)
    return gone
