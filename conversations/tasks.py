import threading
import time
from collections.abc import Callable
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from conversations.answering.store import fail_abandoned
from conversations.attachments.attaching import READ_ATTACHMENTS
from conversations.attachments.reading import embed_attachments_again, read_next
from conversations.governance.erasure.erasing import finish_interrupted
from conversations.governance.models import Purge
from conversations.governance.retention import apply_retention
from conversations.history.claims import due
from conversations.memory.state import EMBED_AGAIN, WORK_ON_MEMORY
from conversations.memory.work import due_jobs, follow_embedder, work_on_next
from conversations.models import Attachment, Import, Job, Turn
from conversations.operations.counting import count_answers, note_backlog
from conversations.transfer.imports.jobs import RUN_IMPORTS, forget_old_imports, run_next
from ragchat.accounts.models import Invitation
from ragchat.base.jobs import stopping

_BETWEEN_PURGES = timedelta(hours=1)

_remembering = threading.BoundedSemaphore((settings.WORKER_THREADS - 1) // 2)
_reading, _importing, _embedding_again = (threading.Lock() for _ in range(3))
_WORK_SECONDS = 2  # it shares a thread with the other short jobs, and the next run carries on


@shared_task(name=WORK_ON_MEMORY)
def work_on_memory() -> None:
    """Sent after an answer, and by the sweep. Any run takes whatever is due."""
    while not stopping.is_set() and due_jobs().exists() and _remembering.acquire(blocking=False):
        try:
            work_on_next()
        finally:
            _remembering.release()


@shared_task(name=READ_ATTACHMENTS)
def read_attachments() -> None:
    _work_through(Attachment, read_next, _reading)


@shared_task(name=RUN_IMPORTS)
def run_imports() -> None:
    _work_through(Import, run_next, _importing)


def _work_through(kind: type[Job], step: Callable[[], None], thread: threading.Lock) -> None:
    while not stopping.is_set() and due(kind).exists() and thread.acquire(blocking=False):
        try:
            step()
        finally:
            thread.release()


@shared_task(name=EMBED_AGAIN)
def embed_memory_again() -> None:
    follow_embedder()
    if _embedding_again.acquire(blocking=False):
        try:
            embed_attachments_again()
        finally:
            _embedding_again.release()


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
    forget_old_imports()
    SessionStore.clear_expired()


@shared_task
def keep_tallies() -> None:
    note_backlog()
    deadline = time.monotonic() + _WORK_SECONDS
    while count_answers() and time.monotonic() < deadline and not stopping.is_set():
        time.sleep(0.06)  # SQLite's writers do not queue: they look again every so often
