"""Notes what an answer rests on, before any of it is shown to a model or quoted."""

from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone

from conversations.answering.answers import store_evidence
from conversations.answering.draft import Draft
from conversations.answering.questions import Exchange
from conversations.memory.search import Memory
from knowledge.search.ranking import Hit
from ragchat.base.threads import in_thread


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
