import threading
import time
from collections import Counter
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from conversations.answering.store import fail_abandoned
from conversations.attachments.attaching import READ_ATTACHMENTS
from conversations.attachments.reading import embed_attachments_again, read_next
from conversations.evaluation import checks
from conversations.governance.erasure.erasing import finish_interrupted
from conversations.governance.models import Purge
from conversations.governance.retention import apply_retention
from conversations.memory.state import EMBED_AGAIN, WORK_ON_MEMORY
from conversations.memory.work import follow_embedder, memory_jobs, queue_unread, work_on_next
from conversations.models import Attachment, Import, Turn
from conversations.operations import transcriber_choice
from conversations.operations.counting import count_answers, count_now, note_backlog
from conversations.operations.models import Transcriber
from conversations.operations.pulses import note_schedule
from conversations.operations.recipients import announce_worker_recipients
from conversations.transfer.imports.jobs import RUN_IMPORTS, forget_old_imports, run_next
from knowledge.ingestion.embedder_choice import has_yet_to_switch
from knowledge.library.sightings import old_sightings
from ragchat.accounts.admissions import forget_old_applicants
from ragchat.accounts.letters import send_next
from ragchat.accounts.models import Invitation
from ragchat.accounts.outbox import SEND_MAIL, forget_old_mail, waiting_letters
from ragchat.base.jobs import if_free, stopping, work_through

_BETWEEN_PURGES = timedelta(hours=1)

_remembering = threading.BoundedSemaphore((settings.WORKER_THREADS - 1) // 2)
_reading, _importing, _embedding_again, _checking = (threading.Semaphore() for _ in range(4))
_fetching = threading.Semaphore()
_mailing = threading.Semaphore()
_WORK_SECONDS = 2  # it shares a thread with the other short jobs, and the next run carries on


@shared_task(name=WORK_ON_MEMORY)
def work_on_memory() -> None:
    """Sent after an answer, and by the sweep. Any run takes whatever is due."""

    def step() -> None:
        spent = Counter[str]()
        work_on_next(spent)
        count_now(spent)

    work_through(memory_jobs(), step, _remembering)


@shared_task
def queue_reading() -> None:
    queue_unread()


@shared_task(name=READ_ATTACHMENTS)
def read_attachments() -> None:
    work_through(Attachment.pending(), read_next, _reading)


@shared_task(name=RUN_IMPORTS)
def run_imports() -> None:
    work_through(Import.pending(), run_next, _importing)


@shared_task(name=checks.RUN_CHECKS)
def run_checks() -> None:
    work_through(checks.ready_checks(), checks.run_next, _checking)


@shared_task(name=transcriber_choice.FETCH_WHISPER)
def fetch_whisper() -> None:
    work_through(Transcriber.pending(), transcriber_choice.fetch_next, _fetching)


@shared_task(name=SEND_MAIL)
def send_mail() -> None:
    work_through(waiting_letters(), send_next, _mailing)


@shared_task(name=EMBED_AGAIN)
def embed_memory_again() -> None:
    if not has_yet_to_switch():
        follow_embedder()
        if_free(_embedding_again, embed_attachments_again)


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
    forget_old_applicants()
    forget_old_imports()
    forget_old_mail()
    old_sightings().filter(owner__hold=None).delete()
    SessionStore.clear_expired()


@shared_task
def announce_recipients() -> None:
    announce_worker_recipients()


@shared_task
def keep_tallies() -> None:
    note_schedule()
    note_backlog()
    deadline = time.monotonic() + _WORK_SECONDS
    while count_answers() and time.monotonic() < deadline and not stopping.is_set():
        time.sleep(0.06)  # SQLite's writers do not queue: they look again every so often
