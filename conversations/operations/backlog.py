"""Background work as it stands: what is waiting, and what has failed."""

from datetime import timedelta

from django.db.models import Min, Q
from django.utils import timezone

from conversations.governance.models import Erasure
from conversations.memory.models import Learning, MemoryJob
from conversations.models import Attachment, Import, Job
from knowledge.ingestion.reembedding import stale_editions
from knowledge.models import Document, Edition


def waiting_jobs() -> dict[str, int]:
    return {
        "documents": Document.objects.filter(status=Document.Status.PENDING).count(),
        "old_versions": Edition.objects.filter(document=None).count(),
        "reembedding": stale_editions().count(),
        "memory": MemoryJob.objects.count(),
        "attachments": Attachment.objects.filter(status=Job.Status.PENDING).count(),
        "imports": Import.objects.filter(status=Job.Status.PENDING).count(),
        "erasures": Erasure.objects.count(),
    }


def failed_jobs() -> dict[str, int]:
    return {
        "documents": Document.objects.filter(status=Document.Status.FAILED).count(),
        "fact_extractions": Learning.objects.filter(state=Learning.State.MODEL_FAILED).count(),
    }


def longest_wait() -> timedelta:
    """Of the documents and conversations that no worker has in hand."""
    now = timezone.now()
    unclaimed = Q(lease_until=None) | Q(lease_until__lt=now)
    documents = Document.objects.filter(unclaimed, status=Document.Status.PENDING)
    times = [
        documents.aggregate(since=Min("updated_at"))["since"],
        MemoryJob.objects.filter(unclaimed).aggregate(since=Min("requested_at"))["since"],
    ]
    return max(now - min(filter(None, times), default=now), timedelta())
