import threading
from argparse import ArgumentParser
from typing import Any

from celery.signals import worker_ready, worker_shutting_down
from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection

from conversations.operations.live import follow_admin
from conversations.operations.pulses import end_pulse, start_pulse
from knowledge.tasks import work_on_documents
from ragchat import startup
from ragchat.base import jobs
from ragchat.celery import app
from ragchat.management.base import CheckedCommand
from ragchat.server import serving


class Command(CheckedCommand):
    help = "Run the jobs of the server profile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--beat", action="store_true", help="also run the schedule")

    def handle(self, *args: Any, beat: bool, **options: Any) -> None:
        if settings.EMBEDDED:
            raise CommandError(
                "Without DATABASE_URL and REDIS_URL, `ragchat serve` runs the jobs itself."
            )
        startup.open_store()
        startup.load_search()
        follow_admin()
        start_pulse()
        connection.close()
        worker_shutting_down.connect(lambda **_: jobs.stopping.set(), weak=False)
        worker_ready.connect(lambda **_: threading.Thread(target=_first_round).start(), weak=False)
        if beat:
            serving.run_schedule_in_background()
        print("The worker is ready.", flush=True)
        app.Worker(quiet=True, **serving.WORKER_OPTIONS).start()
        if not jobs.stopping.is_set():
            raise CommandError("The worker ended on an error, which is logged above.")
        end_pulse()


def _first_round() -> None:
    """A sweep reaches only one worker, and this may be the only one with a new embedder."""
    try:
        work_on_documents()
    finally:
        connection.close()
