"""Rate limits, counted in the cache so that they hold across processes."""

import hashlib
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from django.conf import settings
from django.core.cache import cache

from ragchat.base.errors import RateLimited

_PERIODS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_RATE = re.compile(r"([1-9]\d*)\s*/\s*(s|sec|second|m|min|minute|h|hr|hour|d|day)")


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
    if rate is None or not settings.LIMITS_ON:
        return
    key = _key(what, who)
    ends = cache.get_or_set(key, time.time() + rate.seconds, rate.seconds) or 0
    # A counter for each period: on Redis, one that expires just as it is raised lives for ever.
    counter = f"{key}:{ends}"
    cache.add(counter, 0, rate.seconds)
    try:
        used = cache.incr(counter)
    except ValueError:  # the period has just ended
        return
    if used > rate.count:
        refund(what, who)
        wait = max(1, math.ceil(ends - time.time()))
        when = f"{wait} s" if wait < 120 else f"{math.ceil(wait / 60)} minutes"
        raise RateLimited(f"Too many {what}. Try again in {when}.", wait)


def refund(what: str, who: object) -> None:
    key = _key(what, who)
    with suppress(ValueError):
        cache.decr(f"{key}:{cache.get(key)}")


def _key(what: str, who: object) -> str:
    # Hashed, because people mistype their password into the name box.
    return "rate:" + hashlib.sha256(f"{settings.SECRET_KEY}:{what}:{who}".encode()).hexdigest()
