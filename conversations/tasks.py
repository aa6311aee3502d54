import threading
from contextlib import suppress
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from conversations.answering.answers import fail_abandoned
from conversations.governance.erasure import ExpiredFacts, erase
from conversations.memory.queue import WORK_ON_MEMORY
from conversations.memory.work import due_jobs, follow_embedder, work_on_next
from conversations.models import Conversation, Turn
from ragchat.accounts.models import Invitation, User
from ragchat.base.errors import NotFound
from ragchat.base.jobs import stopping

TEMPORARY_LIFETIME = timedelta(days=1)

_remembering = threading.BoundedSemaphore((settings.WORKER_THREADS - 1) // 2)


@shared_task(name=WORK_ON_MEMORY)
def work_on_memory() -> None:
    """Sent after an answer, and by the sweep. Any run takes whatever is due."""
    while not stopping.is_set() and due_jobs().exists() and _remembering.acquire(blocking=False):
        try:
            work_on_next()
        finally:
            _remembering.release()


@shared_task
def embed_memory_again() -> None:
    follow_embedder()


@shared_task
def fail_abandoned_answers() -> None:
    fail_abandoned(Turn.objects.all())


@shared_task
def erase_expired() -> None:
    now = timezone.now()
    idle = Conversation.objects.filter(temporary=True, updated_at__lt=now - TEMPORARY_LIFETIME)
    for conversation in idle:
        with suppress(NotFound):
            erase(conversation, None)
    for user in User.objects.filter(facts__expires_at__lt=now).distinct():
        erase(ExpiredFacts(user), None)
    Invitation.objects.filter(expires_at__lt=now).delete()
    SessionStore.clear_expired()
