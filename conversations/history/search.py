"""Searching one's own conversations. It needs no consent, so it keeps no index, and reads them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from uuid import UUID

from conversations.history.citations import without_citations
from conversations.history.markdown import as_plain
from conversations.history.standing import withheld_among
from conversations.models import Conversation, Turn
from ragchat.accounts.models import User
from ragchat.base.text import clean_line

_MOST_RESULTS = 50
_MOST_FROM_ONE = 3
_BEFORE, _AFTER = 50, 130
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Match:
    conversation: UUID
    title: str
    turn: UUID
    role: str
    off_branch: bool
    snippet: str
    created_at: datetime


def search_own_chats(user: User, query: str) -> list[Match]:
    return list(islice(_matches(user, _folded(query).split()), _MOST_RESULTS))


def _matches(user: User, words: list[str]) -> Iterator[Match]:
    for conversation in Conversation.objects.visible_to(user).order_by("-updated_at"):
        title = _folded(conversation.title)
        rows = conversation.turns.order_by("off_branch", "number").values_list(
            "pk", "role", "content", "created_at", "off_branch"
        )
        found = [row for row in rows if all(map(_folded(row[2]).__contains__, words))]
        is_titled = all(word in title for word in words)
        if not found and not is_titled:
            continue
        withheld = withheld_among(user.pk, conversation.turns.all())
        found = [row for row in found if row[0] not in withheld][:_MOST_FROM_ONE]
        if not found and is_titled:
            found = [row for row in rows if row[0] not in withheld][:1]
        for pk, role, content, created_at, off_branch in found:
            text = content if role == Turn.Role.USER else as_plain(without_citations(content))
            snippet = _snippet(clean_line(text), words)
            yield Match(
                conversation.pk, conversation.title, pk, role, off_branch, snippet, created_at
            )


def _folded(text: str) -> str:
    return (
        text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    ).lower()


def _snippet(text: str, words: list[str]) -> str:
    start = max(_folded(text).find(max(words, key=len, default="")) - _BEFORE, 0)
    end = start + _BEFORE + _AFTER
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
