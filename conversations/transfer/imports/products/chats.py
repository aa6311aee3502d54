"""A conversation as each product's reader gives it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto

from conversations.history.conversations import MAX_TITLE_LENGTH
from conversations.transfer.imports.products.drafts import Draft, Edit
from conversations.transfer.imports.products.fields import Fields
from conversations.transfer.imports.storing import MAX_LABEL_LENGTH
from ragchat.base.text import clean_line

MAX_NODES = 100_000
UNSEEN = "unseen"  # the role of a system's or a tool's message, and of a hidden one
Part = str | Draft | Edit


class Broken(Exception):
    """Says what is wrong with a conversation, in none of its own words."""


class LeftOut(StrEnum):
    PICTURES = auto()
    FILES = auto()
    RECORDINGS = auto()
    WIDGETS = auto()
    CITATIONS = auto()
    REASONING = auto()
    TOOL_STEPS = auto()
    HIDDEN = auto()
    ADDITIONS = auto()
    PROJECT_FILES = auto()
    MEMORY_FILES = auto()


@dataclass
class Node:
    parent: str | None
    role: str = ""  # empty where the tree has a place but no message
    at: datetime | None = None
    parts: list[Part] = field(default_factory=list)
    pastes: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    is_someone_elses: bool = False

    def attach(self, name: str, text: str = "", is_picture: bool = False) -> None:
        """A file's text is kept where the export holds it. Otherwise its name is."""
        name = clean_line(name)[:MAX_TITLE_LENGTH]
        if text.strip():
            self.pastes.append(f"{name or 'Pasted text'}:\n\n{text}")
            return
        self.left_out[LeftOut.PICTURES if is_picture else LeftOut.FILES] += 1
        if name:
            self.parts.append(f"(Not imported: {name})")


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    created_at: datetime | None
    nodes: Mapping[str, Node]
    shown: str | None  # the last node of the branch that was shown
    kept_out_of_memory: bool = False


def damaged(name: str) -> Broken:
    return Broken(f'its "{name}" is missing or damaged')


def checked_messages(by_id: object, name: str) -> dict[str, Fields]:
    if not isinstance(by_id, dict):
        raise damaged(name)
    if len(by_id) > MAX_NODES:
        raise Broken(f"it has over {MAX_NODES:,} messages and steps")
    for key, message in by_id.items():
        if not (0 < len(key) <= MAX_LABEL_LENGTH and isinstance(message, dict)):
            raise damaged(name)
    return by_id
