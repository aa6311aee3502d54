import time

from celery import shared_task

from conversations.operations.counting import count_answers, note_backlog
from ragchat.base.jobs import stopping

_WORK_SECONDS = 2  # it shares a thread with the other short jobs, and the next run carries on


@shared_task
def keep_tallies() -> None:
    note_backlog()
    deadline = time.monotonic() + _WORK_SECONDS
    while count_answers() and time.monotonic() < deadline and not stopping.is_set():
        time.sleep(0.06)  # SQLite's writers do not queue: they look again every so often
