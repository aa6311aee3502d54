"""A channel layer that outlasts Redis. Sockets stay open, and hear that they missed notices."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from typing import Any

from channels_redis.core import RedisChannelLayer
from redis import RedisError

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_PATIENCE_SECONDS = 2  # a socket's handshake waits for this, and Daphne allows it only five


class LastingLayer(RedisChannelLayer):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._members: set[tuple[str, str]] = set()  # a restarted Redis has forgotten them
        self._is_cut_off = False
        self._looked_at = -math.inf

    async def group_add(self, group: str, channel: str) -> None:
        self._members.add((group, channel))
        if not self._is_cut_off:
            try:
                await asyncio.wait_for(super().group_add(group, channel), _PATIENCE_SECONDS)
            except (RedisError, OSError):
                self._cut_off()

    async def group_discard(self, group: str, channel: str) -> None:
        self._members.discard((group, channel))
        if not self._is_cut_off:
            with suppress(RedisError, OSError):
                await asyncio.wait_for(super().group_discard(group, channel), _PATIENCE_SECONDS)

    async def receive_single(self, channel: str) -> Any:
        """One socket at a time waits here, on behalf of all those in the process."""
        while True:
            try:
                if self._is_cut_off:
                    return await self._join_again(), {"type": "notices.missed"}
                return await super().receive_single(channel)
            except (RedisError, OSError):
                self._cut_off()
                await self.close_pools()  # they may lead to what is now a replica
                await asyncio.sleep(_RETRY_SECONDS)

    async def _brpop_with_clean(self, *args: Any, **kwargs: Any) -> Any:
        # Called every few seconds of waiting, so a socket that failed to join is not left out.
        if self._is_cut_off or await self._was_flushed():
            raise ConnectionError
        return await super()._brpop_with_clean(*args, **kwargs)

    async def _was_flushed(self) -> bool:
        """Then the groups have gone too, with no error to show it."""
        if time.monotonic() < self._looked_at + _RETRY_SECONDS:
            return False
        is_first, self._looked_at = self._looked_at == -math.inf, time.monotonic()
        return not await self._mark() and not is_first

    async def _mark(self) -> bool:
        """Returns whether the mark was there. It lasts as long as a group does."""
        key = f"{self.prefix}:mark:{self.client_prefix}"
        return bool(await self.connection(0).set(key, 1, ex=self.group_expiry, get=True))

    async def _join_again(self) -> list[str]:
        await self._mark()
        joined: set[tuple[str, str]] = set()
        while missing := self._members - joined:
            for group, channel in missing:
                await super().group_add(group, channel)
            joined |= missing
        self._is_cut_off = False
        return list({channel for _, channel in self._members})

    def _cut_off(self) -> None:
        if not self._is_cut_off:
            logger.warning("Redis is away, or was emptied. Open sockets join again once they can.")
        self._is_cut_off = True
