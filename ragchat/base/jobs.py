"""The one way to find, claim, renew and release a job.

A job is a row with a `lease_until`. Whoever works on it keeps renewing the lease, so one that has
expired was abandoned. A message only wakes a worker, and losing it only delays the job.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from celery import current_app
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Model, Q, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError
from redis import RedisError

from ragchat.base.threads import release_connection

logger = logging.getLogger(__name__)

Job = TypeVar("Job", bound=Model)

MAX_ATTEMPTS = 3
STUCK_SECONDS = 30 * 60

_headway: dict[int, float] = {}  # by a job's thread, when it last made a query

# Set when the process is ending, so that a long job can hand its work back.
stopping = threading.Event()


class Abandoned(Exception):
    """The process is ending, or the job was replaced, deleted or claimed by another."""


@dataclass(frozen=True)
class Claim(Generic[Job]):
    job: Job
    row: QuerySet[Job]  # empty once this claim has ended

    @contextmanager
    def renewing(self) -> Iterator[None]:
        done = threading.Event()

        def keep_renewing() -> None:
            while not done.wait(settings.LEASE_SECONDS / 4):
                try:
                    self.renew()
                except DatabaseError:
                    logger.warning("A lease could not be renewed.", exc_info=True)
                release_connection()
            connection.close()

        threading.Thread(target=keep_renewing, name="lease", daemon=True).start()
        try:
            with connection.execute_wrapper(_note_headway):
                _headway[threading.get_ident()] = time.monotonic()
                yield
        finally:
            _headway.pop(threading.get_ident(), None)
            done.set()

    def renew(self) -> None:
        self.row.update(lease_until=new_lease())

    def save(self, **progress: object) -> None:
        if stopping.is_set() or not self.row.update(**progress):
            raise Abandoned

    def release(self, **outcome: object) -> bool:
        """False if it had been lost."""
        return bool(self.row.update(**{"lease_until": None, **outcome}))


def _note_headway(execute: Callable[..., Any], *query: Any) -> Any:
    _headway[threading.get_ident()] = time.monotonic()
    return execute(*query)


def stuck_jobs() -> int:
    """Those of this process that keep their lease, and have long done nothing else."""
    return sum(time.monotonic() - at > STUCK_SECONDS for at in list(_headway.values()))


def claim_next(
    waiting: QuerySet[Job], *, is_attempt: bool = True, **marks: object
) -> Claim[Job] | None:
    """The first that is due. Its count of attempts, and any `marks`, tell two claims apart."""
    columns = ("pk", "attempts") if is_attempt else ("pk",)
    while not stopping.is_set() and (found := due(waiting).values(*columns).first()):
        changes: dict[str, Any] = marks | (
            {"attempts": found["attempts"] + 1} if is_attempt else {}
        )
        if due(waiting).filter(**found).update(lease_until=new_lease(), **changes):
            row = waiting.model._default_manager.filter(**found | changes).exclude(lease_until=None)
            if job := row.first():
                return Claim(job, row)
    return None


def uncounted() -> dict[str, object]:
    """For an attempt that ended through no fault of its job's, as at a shutdown."""
    return {"attempts": F("attempts") - 1}


def due(jobs: QuerySet[Job]) -> QuerySet[Job]:
    return jobs.filter(Q(lease_until=None) | Q(lease_until__lt=timezone.now()))


def new_lease() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


def work_through(
    waiting: QuerySet[Any], step: Callable[[], object], threads: threading.Semaphore
) -> None:
    """Whoever frees a thread looks again, so a run that finds none free can simply end."""
    while not stopping.is_set() and due(waiting).exists() and if_free(threads, step):
        pass


def if_free(threads: threading.Semaphore, work: Callable[[], object]) -> bool:
    """Each kind of job has its share of a worker's threads. False if those are all taken."""
    if not threads.acquire(blocking=False):
        return False
    try:
        work()
    finally:
        threads.release()
    return True


def send_on_commit(task: str, wait: float = 0) -> None:
    def send() -> None:
        try:
            current_app.send_task(task, countdown=wait or None, ignore_result=True, retry=False)
        except (OperationalError, RedisError):
            logger.warning("The broker is unreachable; %s waits for the next sweep.", task)

    transaction.on_commit(send)
