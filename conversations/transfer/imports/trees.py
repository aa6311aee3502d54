"""Turns another product's tree of nodes into turns, each after its parent."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid5

from django.utils import timezone

from conversations.models import Turn
from conversations.transfer.imports.other_products import Broken, Chat
from conversations.transfer.imports.storing import (
    MAX_MESSAGE_LENGTH,
    Message,
    Transcript,
    transcript_of,
)
from ragchat.base.text import clean_text

MAX_MESSAGES = 10_000  # a conversation is stored in one transaction


@dataclass(frozen=True)
class Tree:
    transcript: Transcript
    skipped: int  # hidden, empty, system and tool messages
    shortened: int


def tree_of(chat: Chat, owner_id: UUID) -> Tree:
    """What followed a message that is left out follows the one before it."""
    pk, shortened = uuid5(owner_id, ascii(chat.id)), 0
    messages: list[Message] = []
    nearest: dict[str | None, UUID | None] = {}  # the turn that stands for each node
    for key, at in _in_order(chat):
        node = chat.nodes[key]
        nearest[key] = parent = nearest.get(node.parent)
        if text := clean_text(node.text).strip():
            nearest[key], kept = uuid5(pk, ascii(key)), text[:MAX_MESSAGE_LENGTH]
            turn = Turn(nearest[key], parent_id=parent, role=node.role, content=kept, created_at=at)
            messages.append(Message(turn, {"external_id": clean_text(key)}))
            shortened += kept != text
            if len(messages) > MAX_MESSAGES:
                raise Broken(f"it has over {MAX_MESSAGES:,} messages")
    if len(nearest) < len(chat.nodes):
        raise Broken("its messages follow each other in a circle")
    head = nearest.get(chat.shown) or (messages[-1].turn.pk if messages else None)
    skipped = sum(bool(node.role) for node in chat.nodes.values()) - len(messages)
    transcript = transcript_of(pk, chat.title, messages, head)
    transcript.conversation.kept_out_of_memory = chat.kept_out_of_memory
    return Tree(transcript, skipped, shortened)


def _in_order(chat: Chat) -> list[tuple[str, datetime]]:
    """By time, except that a parent comes first. A node with no time takes its parent's."""
    children = defaultdict(list)
    for place, (key, node) in enumerate(chat.nodes.items()):
        children[node.parent if node.parent in chat.nodes else None].append((place, key))
    ordered: list[tuple[str, datetime]] = []
    ready: list[tuple[datetime, int, str]] = []

    def release(parent: str | None, undated: datetime) -> None:
        for place, key in children[parent]:
            heapq.heappush(ready, (chat.nodes[key].at or undated, place, key))

    release(None, chat.created_at or timezone.now())
    while ready:
        at, _, key = heapq.heappop(ready)
        ordered.append((key, at))
        release(key, at)
    return ordered
