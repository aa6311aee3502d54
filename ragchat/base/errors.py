"""Refusals that every door (REST, socket, page, terminal) reports in the same words."""

import errno
import logging

from django.db import OperationalError

logger = logging.getLogger(__name__)


class Refusal(Exception):
    code = "invalid"
    status = 400

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail


class SignedOut(Refusal):
    code = "signed_out"
    status = 401


class Forbidden(Refusal):
    code = "forbidden"
    status = 403


class NotFound(Refusal):
    code = "not_found"
    status = 404


class Conflict(Refusal):
    code = "conflict"
    status = 409


class Busy(Conflict):
    code = "busy"


class TooLarge(Refusal):
    code = "too_large"
    status = 413


class RateLimited(Refusal):
    code = "rate_limited"
    status = 429

    def __init__(self, detail: str, retry_after: int) -> None:
        super().__init__(detail)
        self.retry_after = retry_after


class Unavailable(Refusal):
    code = "unavailable"
    status = 503


class DiskFull(Unavailable):
    code = "disk_full"
    status = 507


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
