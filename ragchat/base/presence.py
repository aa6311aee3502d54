"""Which processes have the store open. Each holds a lock on one file until it ends."""

import fcntl
import os
import sys
import time
from functools import cache

from django.conf import settings

from ragchat.base.errors import Conflict

_GRACE_SECONDS = 5  # for a process that was just told to stop


def share_store() -> None:
    if not _try_lock(fcntl.LOCK_SH):
        print("Waiting for a restore or a change of key to end.", file=sys.stderr)
        fcntl.flock(_descriptor(), fcntl.LOCK_SH)


def have_store_alone() -> None:
    deadline = time.monotonic() + _GRACE_SECONDS
    while not _try_lock(fcntl.LOCK_EX):
        if time.monotonic() > deadline:
            raise Conflict(
                "ragchat is running on this store. Stop every server, worker and command, "
                "then try again."
            )
        time.sleep(0.1)


def _try_lock(kind: int) -> bool:
    try:
        fcntl.flock(_descriptor(), kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@cache
def _descriptor() -> int:
    return os.open(settings.DATA_DIR / "running.lock", os.O_RDWR | os.O_CREAT, 0o600)
