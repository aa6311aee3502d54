"""Wakes a worker. What is to be done is in the database, so a lost message only delays it."""

import logging
import threading

from celery import current_app
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import RedisError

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
