"""Searching one's own conversations. It needs no consent, so it keeps no index, and reads them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from conversations.history.citations import without_citations
from conversations.history.markdown import as_plain
from conversations.history.standing import withheld_among
from conversations.models import Conversation, Turn
from ragchat.accounts.models import User
from ragchat.base.text import clean_line

PAGE_SIZE = 50
_FIRST_FROM_ONE = 3
_BEFORE, _AFTER = 50, 130
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Match:
    conversation: UUID
    title: str
    turn: UUID | None  # none in an empty conversation, found by its title
    role: str | None
    off_branch: bool
    snippet: str
    created_at: datetime


class _Message(NamedTuple):
    pk: UUID
    role: str
    content: str
    created_at: datetime
    off_branch: bool


def search_own_chats(user: User, query: str, start: int = 0) -> tuple[list[Match], bool]:
    """One page of matches, and whether there are more."""
    words = _folded(query).split()
    found = list(islice(_matches(user, words), start, start + PAGE_SIZE + 1))
    return [_match(*each, words) for each in found[:PAGE_SIZE]], len(found) > PAGE_SIZE


def _matches(user: User, words: list[str]) -> Iterator[tuple[Conversation, _Message | None]]:
    """A few of each conversation come first, so that no long one hides the others."""
    with_more = []
    for conversation in Conversation.objects.visible_to(user).order_by("-updated_at", "pk"):
        found = _found_in(conversation, words)
        yield from ((conversation, each) for each in found[:_FIRST_FROM_ONE])
        if found[_FIRST_FROM_ONE:]:
            with_more.append(conversation)
    for conversation in with_more:
        yield from (
            (conversation, each) for each in _found_in(conversation, words)[_FIRST_FROM_ONE:]
        )


def _found_in(conversation: Conversation, words: list[str]) -> Sequence[_Message | None]:
    """Those that hold every word; or the best one, if it takes the title or several to do so."""
    rows = conversation.turns.order_by("off_branch", "number").values_list(*_Message._fields)
    held = {message: _among(words, message.content) for message in map(_Message._make, rows)}
    wanted, titled = set(words), _among(words, conversation.title)
    if titled.union(*held.values()) != wanted:
        return []
    withheld = withheld_among(conversation.owner_id, conversation.turns.all())
    held = {message: some for message, some in held.items() if message.pk not in withheld}
    if titled.union(*held.values()) != wanted:
        return []
    whole = [message for message, some in held.items() if some == wanted]
    return whole or [max(held, key=lambda message: len(held[message]), default=None)]


def _among(words: list[str], text: str) -> set[str]:
    return set(filter(_folded(text).__contains__, words))


def _match(conversation: Conversation, message: _Message | None, words: list[str]) -> Match:
    if message is None:
        return Match(
            conversation.pk, conversation.title, None, None, False, "", conversation.updated_at
        )
    pk, role, content, created_at, off_branch = message
    text = content if role == Turn.Role.USER else as_plain(without_citations(content))
    snippet = _snippet(clean_line(text), words)
    return Match(conversation.pk, conversation.title, pk, role, off_branch, snippet, created_at)


def _folded(text: str) -> str:
    return (
        text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    ).lower()


def _snippet(text: str, words: list[str]) -> str:
    start = max(_folded(text).find(max(_among(words, text), key=len, default="")) - _BEFORE, 0)
    end = start + _BEFORE + _AFTER
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
