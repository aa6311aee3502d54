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

_OF_THE_LINK = ("pk", "answer", "why", "used", "fact")


class ShownMemory(NamedTuple):
    link: int
    answer: UUID
    why: str
    used: bool
    fact: UUID | None  # none for a recalled turn
    text: str
    # Where it was last said. A fact that was entered by hand has only its own time.
    said_at: datetime
    turn: UUID | None = None
    conversation: UUID | None = None
    role: str | None = None  # a turn's


def memories_shown(answers: Sequence[Turn]) -> list[ShownMemory]:
    if not answers:
        return []
    ids = [answer.pk for answer in answers]
    shown = _facts_shown(ids) + _turns_shown(answers[0].owner_id, ids)
    return sorted(shown, key=lambda each: each.link)


def _facts_shown(answers: Collection[UUID]) -> list[ShownMemory]:
    shown = [ShownMemory(*row) for row in _facts(answers)]
    latest = {
        fact: {"said_at": said_at, "turn": turn, "conversation": conversation}
        for fact, said_at, turn, conversation in _sayings([each.fact for each in shown])
    }
    return [each._replace(**latest.get(each.fact, {})) for each in shown]


def _turns_shown(owner_id: UUID, answers: Collection[UUID]) -> list[ShownMemory]:
    shown = [ShownMemory(*row) for row in _turns(answers)]
    withheld = withheld_among(owner_id, [each.turn for each in shown if each.turn])
    return [each for each in shown if each.turn not in withheld]


@prepared
def _facts(answers: Collection[UUID]) -> QuerySet[UsedMemory, Any]:
    links = UsedMemory.objects.filter(answer__in=answers, fact__isnull=False)
    return links.values_list(*_OF_THE_LINK, "fact__text", "fact__created_at")


@prepared
def _turns(answers: Collection[UUID]) -> QuerySet[UsedMemory, Any]:
    return UsedMemory.objects.filter(answer__in=answers, turn__forgotten=[]).values_list(
        *_OF_THE_LINK,
        *("turn__content", "turn__created_at", "turn", "turn__conversation", "turn__role"),
    )


@prepared
def _sayings(facts: Collection[UUID | None]) -> QuerySet[FactSource, Any]:
    oldest_first = FactSource.objects.filter(fact__in=facts).order_by("turn__created_at")
    return oldest_first.values_list("fact", "turn__created_at", "turn", "turn__conversation")
