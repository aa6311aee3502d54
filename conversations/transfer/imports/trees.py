"""Turns another product's tree of nodes into turns, each after its parent."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid5

from django.utils import timezone

from conversations.memory.models import Learning
from conversations.models import Turn
from conversations.transfer.imports.products.chats import Broken, Chat, LeftOut, Node, Part
from conversations.transfer.imports.products.drafts import Drafts, Replay
from conversations.transfer.imports.storing import (
    MAX_MESSAGE_LENGTH,
    Message,
    Transcript,
    transcript_of,
)
from ragchat.base.text import clean_text

MAX_MESSAGES = 10_000  # a conversation is stored in one transaction
_LOOK_BACK = 5000


@dataclass(frozen=True)
class Tree:
    transcript: Transcript
    skipped: int  # hidden, empty, system and tool messages
    left_out: Counter[str]
    unplaced: int  # edits that did not fit their draft


def tree_of(chat: Chat, owner_id: UUID) -> Tree:
    """What followed a message that is left out follows the one before it."""
    pk, replay = uuid5(owner_id, ascii(chat.id)), Replay()
    messages: list[Message] = []
    nearest: dict[str | None, UUID | None] = {}  # the turn that stands for each node
    drafts: dict[str | None, Drafts] = {}
    waiting: dict[str | None, list[Part]] = {}  # a canvas joins the answer that follows it
    leads_on, skipped, left_out = _followed_by_an_answer(chat), 0, Counter[str]()
    for key, at in _in_order(chat):
        node, before = chat.nodes[key], len(messages)
        nearest[key], drafts[key] = nearest.get(node.parent), drafts.get(node.parent, {})
        parts = waiting.pop(node.parent, [])
        parts += node.parts
        if node.role not in Turn.Role.values and key in leads_on:
            waiting[key], text = parts, ""
        else:
            text, drafts[key] = replay.answer(parts, drafts[key])
        for message in _messages(uuid5(pk, ascii(key)), key, node, text):
            message.turn.parent_id, message.turn.created_at = nearest[key], at
            nearest[key] = message.turn.pk
            messages.append(message)
        if len(messages) > MAX_MESSAGES:
            raise Broken(f"it has over {MAX_MESSAGES:,} messages")
        left_out += node.left_out
        if node.role and len(messages) == before and not (node.parts and key in waiting):
            skipped += 1
            left_out[LeftOut.HIDDEN] += not node.left_out.total()
    if len(nearest) < len(chat.nodes):
        raise Broken("its messages follow each other in a circle")
    head = nearest.get(chat.shown) or (messages[-1].turn.pk if messages else None)
    transcript = transcript_of(pk, chat.title, messages, head)
    transcript.conversation.kept_out_of_memory = chat.kept_out_of_memory
    return Tree(transcript, skipped, left_out, replay.unplaced)


def _followed_by_an_answer(chat: Chat) -> set[str | None]:
    children = Counter(node.parent for node in chat.nodes.values())
    unasked = (node.parent for node in chat.nodes.values() if node.role != Turn.Role.USER)
    return {parent for parent in unasked if children[parent] == 1}


def _messages(pk: UUID, key: str, node: Node, text: str) -> Iterator[Message]:
    """A paste is a message of its own, which memory never reads: its "I" may be anyone."""
    role = Turn.Role.USER if node.role == Turn.Role.USER else Turn.Role.ASSISTANT
    texts = {uuid5(pk, f"paste {number}"): each for number, each in enumerate(node.pastes)}
    for its_id, whole in (texts | {pk: text}).items():
        is_own = its_id == pk and not node.is_someone_elses
        for number, piece in enumerate(_pieces(clean_text(whole).strip())):
            turn = Turn(uuid5(its_id, str(number)) if number else its_id, role=role, content=piece)
            state = Learning.State.DUE if is_own else Learning.State.PRIVATE
            yield Message(turn, {"external_id": clean_text(key)}, state=state)


def _pieces(text: str) -> Iterator[str]:
    """What is too long for one message goes on in the next, from a new line or word if it can."""
    start = 0
    while start < len(text):
        end = start + MAX_MESSAGE_LENGTH
        if end < len(text):
            breaks = (text.rfind(mark, end - _LOOK_BACK, end) + 1 for mark in "\n ")
            end = next(filter(None, breaks), end)
        if (piece := text[start:end]).strip():
            yield piece
        start = end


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
