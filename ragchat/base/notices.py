"""Tells open sockets to look at the database again. A notice carries ids, never content."""

import logging
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

logger = logging.getLogger(__name__)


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


def notify_on_commit(group: str, kind: str) -> None:
    transaction.on_commit(lambda: async_to_sync(notify)(group, kind))


def recheck_access(user_id: UUID) -> None:
    """Makes a person's sockets check that they may still be open."""
    notify_on_commit(user_group(user_id), "access.changed")
