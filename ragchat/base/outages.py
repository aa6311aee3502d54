"""Tells a fault of the machine, which passes, from a fault of the request or the code."""

import errno
import logging

from django.db import OperationalError

from ragchat.base.errors import DiskFull, Unavailable

logger = logging.getLogger(__name__)


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    cause = error.__cause__ if isinstance(error, OperationalError) else None
    code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None)
    return code in ("53100", "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")


def as_outage(error: BaseException) -> Unavailable | None:
    """What to tell the client, if this is one. It is logged, since a refusal is not."""
    if is_disk_full(error):
        outage: Unavailable = DiskFull("The server's disk is full. Tell an admin, then try again.")
    elif isinstance(error, OperationalError):
        outage = Unavailable("The database is not available just now. Try again shortly.")
    else:
        return None
    logger.error(outage.detail, exc_info=error)
    return outage
