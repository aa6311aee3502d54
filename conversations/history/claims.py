"""A worker's hold on an attachment or an import. The count of attempts tells two holds apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from conversations.models import Job
from knowledge.ingestion.editions import Abandoned
from ragchat.base.errors import SignedOut
from ragchat.base.jobs import new_lease, renewing, stopping

J = TypeVar("J", bound=Job)

MAX_ATTEMPTS = 3


def due(kind: type[J]) -> QuerySet[J]:
    unclaimed = Q(lease_until=None) | Q(lease_until__lt=timezone.now())
    return kind._default_manager.filter(unclaimed, status=Job.Status.PENDING)


def claim_next(kind: type[J]) -> J | None:
    while job := due(kind).order_by("created_at").first():
        unchanged = due(kind).filter(pk=job.pk, attempts=job.attempts)
        if unchanged.update(lease_until=new_lease(), attempts=F("attempts") + 1):
            job.attempts += 1
            return job
    return None


def claimed(job: J) -> QuerySet[J]:
    rows = type(job)._default_manager
    return rows.filter(pk=job.pk, attempts=job.attempts, status=Job.Status.PENDING)


def save_progress(job: Job, **changes: object) -> None:
    if stopping.is_set() or not claimed(job).update(**changes):
        raise Abandoned


@contextmanager
def keeping_claim(job: Job) -> Iterator[None]:
    """Work that is handed back, as at a shutdown, does not count as an attempt."""
    held = claimed(job).exclude(lease_until=None)
    try:
        with renewing(lambda: held.update(lease_until=new_lease())):
            yield
    except (Abandoned, SignedOut):
        claimed(job).update(lease_until=None, attempts=job.attempts - 1)
