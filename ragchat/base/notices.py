"""Tells open sockets to look at the database again. A notice carries ids, never content."""

import asyncio
import logging
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

logger = logging.getLogger(__name__)
_socket_loop: asyncio.AbstractEventLoop | None = None


def user_group(user_id: UUID) -> str:
    return f"user.{user_id.hex}"


def conversation_group(conversation_id: UUID) -> str:
    return f"conversation.{conversation_id.hex}"


async def notify(group: str, kind: str, **ids: str) -> None:
    layer = get_channel_layer()
    assert layer is not None
    try:
        await layer.group_send(group, {"type": kind, **ids})
    except (RedisError, OSError):
        logger.warning("Open sockets could not be told of %s.", kind)


def deliver_on(loop: asyncio.AbstractEventLoop) -> None:
    """The in-memory layer wakes a socket only from that socket's own event loop."""
    global _socket_loop
    _socket_loop = loop


def notify_on_commit(group: str, kind: str, **ids: str) -> None:
    def send() -> None:
        if _socket_loop and _socket_loop.is_running():
            asyncio.run_coroutine_threadsafe(notify(group, kind, **ids), _socket_loop)
        else:
            async_to_sync(notify)(group, kind, **ids)

    transaction.on_commit(send)


def recheck_access(user_id: UUID) -> None:
    """Makes a person's sockets check that they may still be open."""
    notify_on_commit(user_group(user_id), "access.changed")
