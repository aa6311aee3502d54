"""Reads one conversation of a ChatGPT or a Claude export. Neither format is documented, so only
what is needed is asked for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, WrapValidator

from conversations.models import Turn
from conversations.transfer.imports.storing import MAX_LABEL_LENGTH

# Marks that ChatGPT's own page turns into links, and a name that it wraps in the same way.
_CITATION = re.compile(
    r" ?(?:\ue200[^\ue200\ue201]{0,2000}\ue201|【\d+(?::\d+)?†[^【】]{0,200}】)|[\ue200-\ue206]"
)
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*", ?"([^"]*)"[^\ue200\ue201]{0,2000}\ue201')
_CLAUDE_ROLES = {"human": Turn.Role.USER, "assistant": Turn.Role.ASSISTANT}


class Broken(Exception):
    """Says what is wrong with a conversation, in none of its own words."""


@dataclass(frozen=True)
class Node:
    parent: str | None
    role: str = ""  # empty where the tree has a place but no message
    text: str = ""  # empty for one that its reader never saw, such as a tool's
    at: datetime | None = None


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    created_at: datetime | None
    nodes: Mapping[str, Node]
    shown: str | None  # the last node of the branch that was shown
    kept_out_of_memory: bool = False


def _time_or_none(value: object, parse: Any) -> datetime | None:
    """A bad date is no reason to lose a message."""
    try:
        time: datetime | None = parse(value)
    except ValidationError:
        return None
    if time is None or not 1970 < time.year < 3000:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


_Time = Annotated[datetime | None, WrapValidator(_time_or_none)]
_Id = Annotated[str, Field(min_length=1, max_length=MAX_LABEL_LENGTH)]


class _Author(BaseModel):
    role: str


class _Content(BaseModel):
    content_type: str = "text"
    parts: list[Any] | None = None


class _GptMessage(BaseModel):
    author: _Author
    content: _Content | None = None
    create_time: _Time = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None

    def text(self) -> str:
        is_hidden = (self.metadata or {}).get("is_visually_hidden_from_conversation")
        is_said = self.author.role in Turn.Role.values and self.recipient in (None, "all")
        if is_hidden or not is_said or self.content is None:
            return ""
        if self.content.content_type not in ("text", "multimodal_text"):
            return ""
        # What was spoken has its transcript as `text`. An image has none.
        parts = [p.get("text") if isinstance(p, dict) else p for p in self.content.parts or []]
        text = "\n".join(part for part in parts if isinstance(part, str))
        return text if self.author.role == "user" else _CITATION.sub("", _ENTITY.sub(r"\1", text))


class _GptNode(BaseModel):
    parent: str | None = None
    message: _GptMessage | None = None

    def node(self) -> Node:
        if (message := self.message) is None:
            return Node(self.parent)
        return Node(self.parent, message.author.role, message.text(), message.create_time)


class _GptChat(BaseModel):
    id: _Id | None = None
    conversation_id: _Id | None = None
    title: str | None = None
    create_time: _Time = None
    mapping: dict[_Id, _GptNode]
    current_node: str | None = None
    is_do_not_remember: bool | None = None

    def chat(self) -> Chat:
        # The oldest exports give a conversation no id, but its first node has one.
        its_id = self.conversation_id or self.id or next(iter(self.mapping), "")
        nodes = {key: each.node() for key, each in self.mapping.items()}
        title, kept_out = self.title or "", bool(self.is_do_not_remember)
        return Chat(
            f"chatgpt:{its_id}", title, self.create_time, nodes, self.current_node, kept_out
        )


class _Block(BaseModel):
    type: str = ""
    text: Any = None


class _ClaudeMessage(BaseModel):
    uuid: _Id
    parent_message_uuid: str | None = None
    sender: str
    text: str | None = None
    content: list[_Block] | None = None
    created_at: _Time = None

    def node(self, parent: str | None) -> Node:
        # Where there are blocks, `text` also holds the thinking, and stand-ins for tools.
        texts = [b.text for b in self.content or [] if b.type == "text" and isinstance(b.text, str)]
        text = "\n\n".join(filter(None, map(str.strip, texts))) if self.content else self.text
        if self.sender not in _CLAUDE_ROLES:
            return Node(parent, "other", "", self.created_at)
        return Node(parent, _CLAUDE_ROLES[self.sender], text or "", self.created_at)


class _ClaudeChat(BaseModel):
    uuid: _Id
    name: str | None = None
    created_at: _Time = None
    chat_messages: list[_ClaudeMessage]
    current_leaf_message_uuid: str | None = None

    def chat(self) -> Chat:
        nodes, previous = {}, None
        for message in self.chat_messages:
            # Older exports name no parents, and are one branch.
            nodes[message.uuid] = message.node(message.parent_message_uuid or previous)
            previous = message.uuid
        shown = self.current_leaf_message_uuid
        return Chat(f"claude:{self.uuid}", self.name or "", self.created_at, nodes, shown)


def read_chat(value: object) -> Chat:
    try:
        if isinstance(value, dict) and "mapping" in value:
            return _GptChat.model_validate(value).chat()
        if isinstance(value, dict) and "chat_messages" in value:
            return _ClaudeChat.model_validate(value).chat()
    except ValidationError as error:
        field = next(iter(error.errors()[0]["loc"]), "content")
        raise Broken(f'its "{field}" is missing or damaged') from None
    raise Broken("it is not a conversation of ChatGPT's or Claude's")
