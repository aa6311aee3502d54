"""Wakes a worker. What is to be done is in the database, so a lost message only delays it."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.utils import timezone
from kombu.exceptions import OperationalError
from redis import RedisError

from ragchat.base.threads import release_connection

logger = logging.getLogger(__name__)

# Set when the process is ending, so that a long job can hand its work back.
stopping = threading.Event()


def send_on_commit(task: str) -> None:
    def send() -> None:
        try:
            current_app.send_task(task, ignore_result=True, retry=False)
        except (OperationalError, RedisError):
            logger.warning("The broker is unreachable; %s waits for the next sweep.", task)

    transaction.on_commit(send)


def new_lease() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


@contextmanager
def renewing(renew: Callable[[], object]) -> Iterator[None]:
    done = threading.Event()

    def keep_renewing() -> None:
        while not done.wait(settings.LEASE_SECONDS / 4):
            try:
                renew()
            except DatabaseError:
                logger.warning("A lease could not be renewed.", exc_info=True)
            release_connection()
        connection.close()

    threading.Thread(target=keep_renewing, name="lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
