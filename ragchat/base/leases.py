"""Leases: running work keeps renewing one, so work whose lease has expired was abandoned."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from ragchat.base.threads import release_connection

logger = logging.getLogger(__name__)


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
