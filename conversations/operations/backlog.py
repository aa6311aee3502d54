"""Background work as it stands: what is waiting, and for how long."""

from datetime import timedelta

from django.db.models import Min
from django.utils import timezone

from conversations.evaluation.checks import due_checks
from conversations.governance.models import Erasure
from conversations.memory.models import MemoryJob
from conversations.models import Attachment, Import
from conversations.operations.models import Transcriber
from knowledge.ingestion.reembedding import stale_editions
from knowledge.ingestion.rereading import unchecked_documents, unscreened_documents
from knowledge.ingestion.uploads import pending_documents
from knowledge.models import Edition
from knowledge.sources.feeds import wanted_feeds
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
    """Of the documents and conversations that no worker has in hand."""
    now = timezone.now()
    times = [
        due(pending_documents()).aggregate(since=Min("updated_at"))["since"],
        due(MemoryJob.objects.all()).aggregate(since=Min("requested_at"))["since"],
    ]
    return max(now - min(filter(None, times), default=now), timedelta())
