"""A conversation's background work: learn from its turns, extend its summary, index the rest."""

import logging
from collections import Counter
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from conversations.history.window import summary_of
from conversations.memory.facts.changes import vector_of
from conversations.memory.learning import learn_from
from conversations.memory.models import Fact, Learning, MemoryJob, MemoryState, RecallEntry
from conversations.memory.recall.indexing import index_again, index_summarised
from conversations.memory.state import (
    lock_memory,
    may_embed,
    note_change,
    request_work,
    unread_states,
)
from conversations.memory.summaries import drop_stale_summary, extend_summary
from conversations.memory.yielding import Overtaken
from conversations.models import Conversation
from ragchat.accounts.encryption import seal
from ragchat.base.errors import SignedOut
from ragchat.base.jobs import MAX_ATTEMPTS, claim_next
from ragchat.base.prepared import fetch
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable

logger = logging.getLogger(__name__)

_QUEUED_AT_ONCE = 200
_REST = timedelta(hours=1)  # for a job that has used up its attempts, before it has as many again


def memory_jobs() -> QuerySet[MemoryJob]:
    """One of a person's at a time, so that each reading sees the facts of the one before."""
    begun = MemoryJob.objects.filter(attempts__range=(1, MAX_ATTEMPTS)).values(
        "conversation__owner"
    )
    held_up = Q(attempts=0, conversation__in=Conversation.objects.filter(owner__in=begun))
    return MemoryJob.objects.exclude(held_up).order_by("requested_at")


def failed_memory_jobs() -> QuerySet[MemoryJob]:
    return MemoryJob.objects.filter(attempts__gt=MAX_ATTEMPTS)


def queue_unread() -> None:
    """What the model failed to read, and what was said before one was connected."""
    unread = Learning.objects.filter(state__in=unread_states())
    states = MemoryState.objects.filter(pk__in=unread.values("owner"))
    idle = unread.filter(owner__in=[state.pk for state in states if state.is_active])
    idle = idle.exclude(turn__conversation__in=MemoryJob.objects.values("pk"))
    room = max(_QUEUED_AT_ONCE - MemoryJob.objects.filter(attempts__lte=MAX_ATTEMPTS).count(), 0)
    conversations = Conversation.objects.filter(pk__in=idle.values("turn__conversation"))
    if due := list(conversations.order_by("-updated_at").values_list("pk", flat=True)[:room]):
        request_work(due[::-1])


def work_on_next(spent: Counter[str] | None = None) -> bool:
    """One step for the conversation that has waited longest. False if none is left to claim.

    The tokens of any reading are added to `spent`.
    """
    claim = claim_next(memory_jobs())
    if claim is None:
        return False
    job = claim.job
    if job.attempts % (MAX_ATTEMPTS + 1) == 0:
        return claim.release(lease_until=timezone.now() + _REST)
    try:
        with claim.renewing():
            has_more = _step(job, Counter() if spent is None else spent)
    except Overtaken:
        has_more = True
    except SignedOut:  # the account went, and the job with it
        return True
    except EmbedderUnavailable:  # no fault of this conversation's; it waits for its lease
        claim.row.update(attempts=0)
        return True
    except Exception:
        logger.exception("Memory work failed for conversation %s.", job.pk)
        return True
    # A request made meanwhile has a later time, so it is not deleted.
    if has_more or not claim.row.filter(requested_at=job.requested_at).delete()[0]:
        claim.release(attempts=0, requested_at=timezone.now())
    return True


def follow_embedder() -> None:
    """Until this has run, what another embedder made is found by its words."""
    current = embedder().id
    if not current:
        return
    stale = RecallEntry.objects.exclude(embedder=current)
    facts = Fact.objects.exclude(embedder=current)
    owners = stale.values_list("owner", flat=True).union(facts.values_list("owner", flat=True))
    unasked = [pk for pk in owners if not may_embed(pk)]
    stale = stale.exclude(owner__in=unasked, shared=True)
    if conversation_ids := list(stale.values_list("turn__conversation", flat=True).distinct()):
        request_work(conversation_ids)
    for fact in facts.exclude(owner__in=unasked)[:2000]:
        vector, embedder_id = vector_of(fact.owner_id, fact.text)
        with transaction.atomic():
            lock_memory(fact.owner_id)
            changed = {"vector": seal(fact.owner_id, vector), "embedder": embedder_id}
            Fact.objects.filter(pk=fact.pk).update(**changed)
            note_change(fact.owner_id, "facts_version")


def _step(job: MemoryJob, spent: Counter[str]) -> bool:
    conversation = fetch(Conversation, job.pk)
    if conversation and learn_from(conversation, spent):
        return True
    if not (conversation := fetch(Conversation, job.pk)):  # its head may have moved meanwhile
        return False
    if summary_of(conversation.pk):
        drop_stale_summary(conversation)
        for _, covered, *_ in summary_of(conversation.pk):
            if index_summarised(conversation, covered):
                return True
    return index_again(conversation) or extend_summary(conversation)
