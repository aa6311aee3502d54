"""Background work as it stands: what is waiting, and for how long."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Min, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from conversations.evaluation.checks import due_checks
from conversations.governance.models import Erasure
from conversations.memory.models import MemoryJob
from conversations.memory.work import memory_jobs
from conversations.models import Attachment, Import
from conversations.operations.models import Transcriber
from knowledge.ingestion.reembedding import stale_editions
from knowledge.ingestion.rereading import unchecked_documents, unscreened_documents
from knowledge.ingestion.uploads import pending_documents
from knowledge.models import Edition
from knowledge.sources.feeds import next_syncs, wanted_feeds
from ragchat.accounts.outbox import waiting_letters
from ragchat.base.jobs import MAX_ATTEMPTS, due


def waiting_jobs() -> dict[str, int]:
    return {
        "documents": pending_documents().count(),
        "old_versions": Edition.objects.filter(document=None).count(),
        "reembedding": stale_editions().count(),
        "rereading": unchecked_documents().count(),
        "scanning": unscreened_documents().count(),
        "sources": wanted_feeds().count(),
        "checks": due_checks().count(),
        "memory": MemoryJob.objects.filter(attempts__lte=MAX_ATTEMPTS).count(),
        "attachments": Attachment.pending().count(),
        "imports": Import.pending().count(),
        "mail": waiting_letters().count(),
        "speech_model": Transcriber.pending().count(),
        "erasures": Erasure.objects.count(),
    }


def pending_jobs() -> int:
    """Without erasures: one whose rows are gone may wait a day for the file to be rebuilt."""
    return sum(count for kind, count in waiting_jobs().items() if kind != "erasures")


def longest_wait() -> timedelta:
    """Of the jobs that are due, and that no worker has in hand. Upkeep stores no such time."""
    now = timezone.now()
    times = [
        _due_since(pending_documents(), "updated_at"),
        _due_since(wanted_feeds(), "requested_at"),
        _due_since(memory_jobs(), "requested_at"),
        _due_since(Attachment.pending(), "created_at"),
        _due_since(Import.pending(), "created_at"),
        _due_since(waiting_letters(), "created_at"),
        _due_since(Erasure.objects.all(), "requested_at"),
        *(due_at for _, due_at in next_syncs()),  # only a worker marks these as wanted
    ]
    return max(now - min(filter(None, times), default=now), timedelta())


def _due_since(jobs: QuerySet[Any], asked_at: str) -> datetime | None:
    """One that was put off, or abandoned, has waited only since its lease ended."""
    found = due(jobs).aggregate(since=Min(Coalesce("lease_until", asked_at)))
    since: datetime | None = found["since"]
    return since
