import threading
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from conversations.answering.answers import fail_abandoned
from conversations.governance.erasure import finish_interrupted
from conversations.governance.models import Purge
from conversations.governance.retention import apply_retention
from conversations.memory.queue import EMBED_AGAIN, WORK_ON_MEMORY
from conversations.memory.work import due_jobs, follow_embedder, work_on_next
from conversations.models import Turn
from ragchat.accounts.models import Invitation
from ragchat.base.jobs import stopping

_BETWEEN_PURGES = timedelta(hours=1)

_remembering = threading.BoundedSemaphore((settings.WORKER_THREADS - 1) // 2)


@shared_task(name=WORK_ON_MEMORY)
def work_on_memory() -> None:
    """Sent after an answer, and by the sweep. Any run takes whatever is due."""
    while not stopping.is_set() and due_jobs().exists() and _remembering.acquire(blocking=False):
        try:
            work_on_next()
        finally:
            _remembering.release()


@shared_task(name=EMBED_AGAIN)
def embed_memory_again() -> None:
    follow_embedder()


@shared_task
def fail_abandoned_answers() -> None:
    fail_abandoned(Turn.objects.all())


@shared_task
def finish_erasures() -> None:
    finish_interrupted()


@shared_task
def erase_expired() -> None:
    # Beat starts its intervals afresh with each restart, so the last run says whether one is due.
    now = timezone.now()
    if not Purge.objects.filter(scheduled=True, at__gt=now - _BETWEEN_PURGES).exists():
        apply_retention(None, scheduled=True)
    Invitation.objects.filter(expires_at__lt=now).delete()
    SessionStore.clear_expired()
