import signal
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from ragchat.management.base import CheckedCommand
from ragchat.server.serving import run_schedule


class Command(CheckedCommand):
    help = "Run the schedule of the server profile. `worker --beat` runs it too."

    def handle(self, *args: Any, **options: Any) -> None:
        if settings.EMBEDDED:
            raise CommandError(
                "Without DATABASE_URL and REDIS_URL, `ragchat serve` runs the schedule itself."
            )
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # beat ends cleanly on Ctrl-C
        print("The schedule is running.", flush=True)
        run_schedule()
