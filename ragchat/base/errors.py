"""Refusals that every door (REST, socket, page, terminal) reports in the same words."""


class Refusal(Exception):
    code = "invalid"
    status = 400

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail


class SignedOut(Refusal):
    code = "signed_out"
    status = 401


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
