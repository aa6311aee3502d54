"""Turns another product's tree of nodes into turns, each after its parent."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from conversations.history.conversations import MAX_TITLE_LENGTH
from conversations.transfer.imports.other_products import Broken, Chat
from conversations.transfer.imports.plain_json import MAX_MESSAGE_LENGTH
from ragchat.base.text import clean_line, clean_text

MAX_MESSAGES = 10_000  # a conversation is stored in one transaction


@dataclass(frozen=True)
class Message:
    id: str
    parent: str | None
    role: str
    content: str
    created_at: datetime


@dataclass(frozen=True)
class Tree:
    id: str
    title: str
    messages: list[Message]
    head: str | None
    skipped: int  # hidden, empty, system and tool messages
    shortened: int


def tree_of(chat: Chat) -> Tree:
    """What followed a message that is left out follows the one before it."""
    messages: list[Message] = []
    nearest: dict[str | None, str | None] = {}  # the message that stands for each node
    shortened = 0
    for key, at in _in_order(chat):
        node = chat.nodes[key]
        nearest[key] = parent = nearest.get(node.parent)
        if text := clean_text(node.text).strip():
            messages.append(Message(key, parent, node.role, text[:MAX_MESSAGE_LENGTH], at))
            nearest[key] = key
            shortened += len(text) > MAX_MESSAGE_LENGTH
    if len(nearest) < len(chat.nodes):
        raise Broken("its messages follow each other in a circle")
    if len(messages) > MAX_MESSAGES:
        raise Broken(f"it has over {MAX_MESSAGES:,} messages")
    head = nearest.get(chat.shown) or (messages[-1].id if messages else None)
    skipped = sum(bool(node.role) for node in chat.nodes.values()) - len(messages)
    title = clean_line(chat.title)[:MAX_TITLE_LENGTH]
    return Tree(chat.id, title, messages, head, skipped, shortened)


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
