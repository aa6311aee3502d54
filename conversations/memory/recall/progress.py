"""Where the other conversations of a project got to: the last exchanges of the latest few."""

from dataclasses import replace

from django.db.models import Exists, OuterRef, Window
from django.db.models.functions import RowNumber

from conversations.memory.models import PROGRESS
from conversations.memory.recall.search import Memory, read_turns
from conversations.memory.recall.usable import AFTER_A_FILE, Usable
from conversations.models import Conversation, Turn

_CONVERSATIONS = 5
_TURNS_OF_EACH = 6
_LONGEST = 1500  # characters


def progress_of(conversation: Conversation, usable: Usable) -> tuple[Memory, ...]:
    """Each one's last exchange, the latest first, and then the exchanges before those."""
    if not (conversation.project_id and usable.reach.shared):
        return ()
    said = Turn.objects.filter(recall_entry__shared=True, off_branch=False).exclude(AFTER_A_FILE)
    said = said.exclude(role=Turn.Role.ASSISTANT, conversation__in=usable.reach.without_answers)
    others = Conversation.objects.filter(
        Exists(said.filter(conversation=OuterRef("pk"))), project=conversation.project_id
    ).exclude(pk=conversation.pk)
    latest = list(others.order_by("-updated_at").values_list("pk", flat=True)[:_CONVERSATIONS])
    rows = (
        said.filter(conversation__in=latest)
        .annotate(back=Window(RowNumber(), partition_by="conversation", order_by="-number"))
        .filter(back__lte=_TURNS_OF_EACH)
        .values_list("back", "conversation", "pk")
    )
    in_order = sorted(rows, key=lambda row: ((row[0] + 1) // 2, latest.index(row[1]), row[0]))
    turn_ids = [pk for *_, pk in in_order]
    found = read_turns(usable, turn_ids, conversation.owner_id, conversation.pk)
    return tuple(
        replace(found[pk], why=(PROGRESS,), text=_shortened(found[pk].text))
        for pk in turn_ids
        if pk in found
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} …"
