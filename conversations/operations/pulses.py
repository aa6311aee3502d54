"""Workers and the schedule leave signs of life in the database, which any process can judge."""

import logging
import os
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Q
from django.utils import timezone

from conversations.operations.models import Pulse
from ragchat.base.jobs import STUCK_SECONDS, stopping, stuck_jobs
from ragchat.base.threads import release_connection

logger = logging.getLogger(__name__)

_FORGOTTEN_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Health:
    workers: int
    silent_workers: list[str]
    stuck_jobs: int
    is_schedule_dead: bool

    @property
    def problems(self) -> list[str]:
        """In words for anyone, so they name no host."""
        minutes = STUCK_SECONDS // 60
        found = {
            "No worker is running, so no background work is done.": not self.workers,
            "A worker has stopped responding. Restart it.": self.silent_workers,
            f"A job has been stuck for {minutes} minutes. Restart its worker.": self.stuck_jobs,
            "Scheduled jobs are not running. Check beat and Redis.": self.is_schedule_dead,
        }
        return [problem for problem, is_so in found.items() if is_so]


def health() -> Health:
    workers, recently = {each.name: each for each in Pulse.objects.all()}, _recently()
    schedule = workers.pop(Pulse.SCHEDULE, None)
    live = [each for each in workers.values() if each.at >= recently]
    last_start = max((each.since for each in live), default=recently - _FORGOTTEN_AFTER)
    has_had_time = any(each.since < recently for each in live)
    return Health(
        len(live),
        sorted(name for name, each in workers.items() if last_start <= each.at < recently),
        sum(each.stuck_jobs for each in live),
        has_had_time and not (schedule and schedule.at >= recently),
    )


def note_schedule() -> None:
    _write(Pulse(Pulse.SCHEDULE))


def note_worker(since: datetime) -> None:
    """One that was killed is forgotten once another has started in its place."""
    _write(Pulse(_own_name(), since, stuck_jobs=stuck_jobs()))
    replaced = Q(at__lt=min(since, _recently())) | Q(at__lt=timezone.now() - _FORGOTTEN_AFTER)
    Pulse.objects.filter(replaced).delete()


def start_pulse() -> None:
    since = timezone.now()

    def keep_on() -> None:
        while not stopping.wait(settings.LEASE_SECONDS / 2):
            try:
                note_worker(since)
            except DatabaseError:
                logger.warning("The worker could not say that it is running.")
            release_connection()

    with suppress(DatabaseError):  # a full disk must not keep it from starting
        note_worker(since)
    threading.Thread(target=keep_on, name="pulse", daemon=True).start()


def end_pulse() -> None:
    with suppress(DatabaseError):
        Pulse.objects.filter(name=_own_name()).delete()


def _write(pulse: Pulse) -> None:
    changing = ["since", "at", "stuck_jobs"]
    Pulse.objects.bulk_create(
        [pulse], update_conflicts=True, update_fields=changing, unique_fields=["name"]
    )


def _own_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _recently() -> datetime:
    return timezone.now() - timedelta(seconds=2 * settings.LEASE_SECONDS)
