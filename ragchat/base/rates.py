"""Rate limits, counted in the cache so that they hold across processes.

While Redis is away each process counts by itself: nobody is locked out, and there is still a limit.
"""

import hashlib
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from django.conf import settings
from django.core.cache import BaseCache, cache
from django.core.cache.backends.locmem import LocMemCache
from redis import RedisError

from ragchat.base.errors import RateLimited

_PERIODS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_RATE = re.compile(r"([1-9]\d*)\s*/\s*(s|sec|second|m|min|minute|h|hr|hour|d|day)")
_WITHOUT_REDIS_SECONDS = 5  # so that few requests wait for one that does not answer

_own_counts = LocMemCache("rates", {"OPTIONS": {"MAX_ENTRIES": 100_000}})
_redis_failed_at = -math.inf


@dataclass(frozen=True)
class Rate:
    count: int
    seconds: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _RATE.fullmatch(text)
        if not match:
            raise ValueError(text)
        return cls(int(match[1]), _PERIODS[match[2][0]])


def spend(rate: Rate | None, what: str, who: object) -> None:
    """Counts one use, in a period that starts with the first, or raises RateLimited."""
    if rate is not None and settings.LIMITS_ON:
        _with_counts(lambda counts: _spend(counts, rate, what, _key(what, who)))


def refund(what: str, who: object) -> None:
    _with_counts(lambda counts: _refund(counts, _key(what, who)))


def _with_counts(change: Callable[[BaseCache], None]) -> None:
    global _redis_failed_at
    if time.monotonic() - _redis_failed_at > _WITHOUT_REDIS_SECONDS:
        try:
            return change(cache)
        except RedisError:
            _redis_failed_at = time.monotonic()
    return change(_own_counts)


def _spend(counts: BaseCache, rate: Rate, what: str, key: str) -> None:
    ends = counts.get_or_set(key, time.time() + rate.seconds, rate.seconds) or 0
    # A counter for each period: on Redis, one that expires just as it is raised lives for ever.
    counter = f"{key}:{ends}"
    counts.add(counter, 0, rate.seconds)
    try:
        used = counts.incr(counter)
    except ValueError:  # the period has just ended
        return
    if used > rate.count:
        _refund(counts, key)
        wait = max(1, math.ceil(ends - time.time()))
        when = f"{wait} s" if wait < 120 else f"{math.ceil(wait / 60)} minutes"
        raise RateLimited(f"Too many {what}. Try again in {when}.", wait)


def _refund(counts: BaseCache, key: str) -> None:
    with suppress(ValueError):
        counts.decr(f"{key}:{counts.get(key)}")


def _key(what: str, who: object) -> str:
    # Hashed, because people mistype their password into the name box.
    return "rate:" + hashlib.sha256(f"{settings.SECRET_KEY}:{what}:{who}".encode()).hexdigest()
