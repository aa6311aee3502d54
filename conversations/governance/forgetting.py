"""The part of erasure that follows lineage into memory. The caller holds the memory lock."""

from collections import Counter
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from conversations.governance.counting import delete_counted
from conversations.memory.models import Consent, Fact, FactSource, Learning, RecallEntry, Summary
from conversations.memory.queue import request_work
from conversations.memory.recall import cache
from conversations.memory.state import note_change
from conversations.memory.timeline import drop_facts
from conversations.models import Conversation, Turn
from knowledge.search.terms import terms_of
from ragchat.accounts.encryption import seal

FORGOTTEN = "*What was quoted here has since been forgotten.*"


def erase_derived_from(conversation: Conversation, turn_ids: Collection[UUID]) -> Counter[str]:
    """For turns about to be erased. A fact that has another source stays."""
    owner_id = conversation.owner_id
    turns = Turn.objects.filter(pk__in=turn_ids)
    first = min(turns.values_list("number", flat=True), default=0)
    erased = delete_counted(
        Summary.objects.filter(conversation=conversation, last_turn__number__gte=first)
    )
    if erased:
        request_work([conversation.pk])
    others = FactSource.objects.filter(owner=owner_id).exclude(turn__in=turn_ids)
    orphans = Fact.objects.filter(sources__turn__in=turn_ids, by_hand=False).exclude(
        pk__in=others.values("fact")
    )
    erased += _erase_facts(owner_id, Fact.objects.filter(pk__in=orphans.values("pk")))
    erased += _redact(Turn.objects.filter(used_memories__turn__in=turn_ids))
    # An entry can carry some of the meaning of the turn before it, so is made again without.
    following = RecallEntry.objects.filter(turn__parent__in=turn_ids).exclude(turn__in=turn_ids)
    erased += delete_counted(RecallEntry.objects.filter(turn__in=turn_ids))
    _index_again(following)
    _changed(owner_id)
    return erased


def forget(owner_id: UUID, fact_ids: Collection[UUID], turn_ids: Collection[UUID]) -> Counter[str]:
    """The turns stay in their conversations, but are never recalled or learned from again."""
    facts = Fact.objects.filter(owner=owner_id, pk__in=fact_ids)
    sources = FactSource.objects.filter(fact__in=facts).values_list("turn", flat=True)
    said = {*turn_ids, *sources}
    answers = Turn.objects.filter(parent__in=said, role=Turn.Role.ASSISTANT)
    erased = _redact(Turn.objects.filter(used_memories__turn__in=turn_ids))
    erased += _erase_facts(owner_id, facts)
    erased += bar_from_recall(
        Turn.objects.filter(Q(pk__in=said) | Q(pk__in=answers), owner=owner_id)
    )
    _changed(owner_id)
    return erased


def erase_facts_only(owner_id: UUID, facts: QuerySet[Fact]) -> Counter[str]:
    """For facts that have expired or lost their project: their turns are still true of the time."""
    erased = _erase_facts(owner_id, facts)
    _changed(owner_id)
    return erased


def erase_all_memory(owner_id: UUID) -> Counter[str]:
    """Summaries stay, as each is only its own conversation's."""
    erased = _erase_facts(owner_id, Fact.objects.filter(owner=owner_id))
    erased += _redact(Turn.objects.filter(owner=owner_id, used_memories__turn__isnull=False))
    erased += delete_counted(RecallEntry.objects.filter(owner=owner_id, shared=True))
    Learning.objects.filter(owner=owner_id).exclude(state=Learning.State.FORGOTTEN).delete()
    if summarised := list(Summary.objects.filter(owner=owner_id).values_list("pk", flat=True)):
        request_work(summarised)
    _changed(owner_id)
    return erased


def bar_from_recall(turns: QuerySet[Turn]) -> Counter[str]:
    """The turns may be several people's, as when they all rest on a deleted document."""
    rows = list(turns.values_list("pk", "owner"))
    entries = RecallEntry.objects.filter(turn__in=turns)
    owners = set(entries.values_list("owner", flat=True))
    erased = delete_counted(entries)
    Learning.objects.bulk_create(
        [
            Learning(turn_id=pk, owner_id=owner, consent=Consent.OFF, state="forgotten")
            for pk, owner in rows
        ],
        batch_size=500,
        update_conflicts=True,
        update_fields=["state"],
        unique_fields=["turn"],
    )
    for owner_id in owners:
        note_change(owner_id, "removals")
    return erased


def _erase_facts(owner_id: UUID, facts: QuerySet[Fact]) -> Counter[str]:
    erased = _redact(Turn.objects.filter(used_memories__fact__in=facts))
    # An answer that had a core fact may have used it in passing: "Of course, Sam."
    for fact in facts.filter(core=True):
        words = set(terms_of(fact.value))
        answers = Turn.objects.filter(used_memories__fact=fact, recall_entry__isnull=False)
        repeating = [each.pk for each in answers if words.intersection(terms_of(each.content))]
        erased += bar_from_recall(Turn.objects.filter(pk__in=repeating))
    return erased + delete_counted(facts)


def _redact(answers: QuerySet[Turn]) -> Counter[str]:
    """An answer that only quoted memory is itself a copy of it."""
    quoting = answers.filter(mode=Turn.Mode.RECALLED).values_list("pk", "owner").distinct()
    return Counter(
        quotes=sum(
            Turn.objects.filter(pk=pk).update(content=seal(owner, FORGOTTEN), mode=Turn.Mode.FIXED)
            for pk, owner in list(quoting)
        )
    )


def _index_again(entries: QuerySet[RecallEntry]) -> None:
    """An empty embedder marks an entry as one to replace, and keeps its vector from being used."""
    conversation_ids = list(entries.values_list("turn__conversation", flat=True).distinct())
    if conversation_ids:
        entries.update(embedder="")
        request_work(conversation_ids)


def _changed(owner_id: UUID) -> None:
    note_change(owner_id, "facts_version", "removals")
    transaction.on_commit(lambda: drop_facts(owner_id))
    transaction.on_commit(lambda: cache.drop(owner_id))
