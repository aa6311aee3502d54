"""The memories that answers were shown. No copy is kept, so none outlives them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from conversations.history.standing import withheld_among
from conversations.memory.models import FactSource, UsedMemory
from conversations.models import Turn
from ragchat.base.prepared import prepared


class ShownMemory(NamedTuple):
    answer: UUID
    why: str
    used: bool
    fact: UUID | None  # none for a recalled turn
    text: str
    role: str | None  # a turn's
    # Where it was last said. A fact that was entered by hand has only its own time.
    said_at: datetime
    turn: UUID | None
    conversation: UUID | None


def memories_shown(answers: Sequence[Turn]) -> list[ShownMemory]:
    ids = [answer.pk for answer in answers]
    facts, turns = _facts(ids), _turns(ids)
    latest = {fact: said for fact, *said in _sayings([row[4] for row in facts])}
    withheld = withheld_among(answers[0].owner_id, [row[-2] for row in turns]) if turns else set()
    shown = {
        pk: ShownMemory._make([*row, fact, text, None, *latest.get(fact, (made_at, None, None))])
        for pk, *row, fact, text, made_at in facts
    } | {
        pk: ShownMemory._make(row)
        for pk, forgotten, *row in turns
        if not (forgotten or row[-2] in withheld)
    }
    return [shown[pk] for pk in sorted(shown)]


@prepared
def _facts(answers: Collection[UUID]) -> QuerySet[UsedMemory, Any]:
    return UsedMemory.objects.filter(answer__in=answers, fact__isnull=False).values_list(
        "pk", "answer", "why", "used", "fact", "fact__text", "fact__created_at"
    )


@prepared
def _turns(answers: Collection[UUID]) -> QuerySet[UsedMemory, Any]:
    return UsedMemory.objects.filter(answer__in=answers, turn__isnull=False).values_list(
        *("pk", "turn__forgotten", "answer", "why", "used", "fact", "turn__content", "turn__role"),
        *("turn__created_at", "turn", "turn__conversation"),
    )


@prepared
def _sayings(facts: Collection[UUID]) -> QuerySet[FactSource, Any]:
    oldest_first = FactSource.objects.filter(fact__in=facts).order_by("turn__created_at")
    return oldest_first.values_list("fact", "turn__created_at", "turn", "turn__conversation")
