import signal
from typing import Any

from celery.beat import Service
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from ragchat.celery import app


class Command(BaseCommand):
    help = "Run the schedule of the server profile. Run one, or one `worker --beat`."

    def handle(self, *args: Any, **options: Any) -> None:
        if settings.EMBEDDED:
            raise CommandError(
                "Without DATABASE_URL and REDIS_URL, `ragchat serve` runs the schedule itself."
            )
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # beat ends cleanly on Ctrl-C
        print("The schedule is running.", flush=True)
        Service(app).start()
