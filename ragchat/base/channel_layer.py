"""A channel layer that outlasts Redis. Sockets stay open, and hear that they missed notices."""

import asyncio
import logging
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
                await asyncio.sleep(_RETRY_SECONDS)

    async def _brpop_with_clean(self, *args: Any, **kwargs: Any) -> Any:
        # Called every few seconds of waiting, so a socket that failed to join is not left out.
        if self._is_cut_off:
            raise ConnectionError
        return await super()._brpop_with_clean(*args, **kwargs)

    async def _join_again(self) -> list[str]:
        joined: set[tuple[str, str]] = set()
        while missing := self._members - joined:
            for group, channel in missing:
                await super().group_add(group, channel)
            joined |= missing
        self._is_cut_off = False
        return list({channel for _, channel in self._members})

    def _cut_off(self) -> None:
        if not self._is_cut_off:
            logger.warning("Redis cannot be reached. Open sockets get no notices until it is back.")
        self._is_cut_off = True
