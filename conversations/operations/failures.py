"""Background work that has failed for good, and an admin's way to have it tried again."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.attachments.attaching import READ_ATTACHMENTS
from conversations.memory.models import Learning
from conversations.memory.state import request_work
from conversations.memory.work import failed_memory_jobs
from conversations.models import Attachment, Import
from knowledge.library.documents import retry_failed
from knowledge.models import Document, Feed
from knowledge.sources.feeds import feeds, request_sync
from ragchat.accounts.models import User
from ragchat.accounts.outbox import failed_letters, retry_letters
from ragchat.audit.log import record
from ragchat.base.jobs import MAX_ATTEMPTS, send_on_commit


def failed_jobs() -> dict[str, int]:
    """People's own files count only if the fault was the server's."""
    return {
        "documents": Document.objects.filter(status=Document.Status.FAILED).count(),
        "sources": _sources().count(),
        "fact_extractions": _unread().count(),
        "memory": failed_memory_jobs().count(),
        "attachments": _interrupted().count(),
        "imports": Import.objects.filter(status="failed", attempts__gt=MAX_ATTEMPTS).count(),
        "mail": failed_letters().count(),
    }


def retry_all(admin: User) -> None:
    """But for an import, whose file has gone: its owner is asked to send it again."""
    for feed in _sources():
        request_sync(feed)
    _interrupted().update(status=Attachment.Status.PENDING, attempts=0, lease_until=timezone.now())
    send_on_commit(READ_ATTACHMENTS)
    with transaction.atomic():
        conversations = {*failed_memory_jobs().values_list("pk", flat=True)}
        conversations.update(_unread().values_list("turn__conversation", flat=True))
        _unread().update(state=Learning.State.MODEL_FAILED)  # which is read again
        failed_memory_jobs().update(attempts=0, lease_until=None)
        request_work(sorted(conversations))
    retry_failed(admin)
    retry_letters()
    record("jobs.retried", admin.pk, None)


def _sources() -> QuerySet[Feed]:
    return feeds().exclude(problem="")


def _unread() -> QuerySet[Learning]:
    states = (Learning.State.MODEL_FAILED, Learning.State.STOOD_IN)
    return Learning.objects.filter(state__in=states, turn__role="user")


def _interrupted() -> QuerySet[Attachment]:
    return Attachment.objects.filter(status=Attachment.Status.FAILED, attempts__gte=MAX_ATTEMPTS)
