"""Searching one's own conversations. It needs no consent, so it keeps no index, and reads them."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from conversations.history.citations import without_citations
from conversations.models import Conversation, Turn
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.base.api import CleanText, read
from ragchat.base.text import clean_line

_MOST_RESULTS = 50
_MOST_FROM_ONE = 3
_BEFORE, _AFTER = 50, 130
_ACCENTS = re.compile("[\u0300-\u036f]")


class SearchForm(serializers.Serializer[Any]):
    q = CleanText(max_length=200)


@api_view(["GET"])
def search_own_chats(request: Request) -> Response:
    words = _folded(read(SearchForm, request.query_params.dict())["q"]).split()
    results = list(islice(_matches(caller(request), words), _MOST_RESULTS))
    return Response({"results": results, "next": None})


def _matches(user: User, words: list[str]) -> Iterator[dict[str, Any]]:
    for conversation in Conversation.objects.visible_to(user).order_by("-updated_at"):
        title = _folded(conversation.title)
        rows = conversation.turns.order_by("off_branch", "number").values_list(
            "pk", "role", "content", "created_at", "off_branch"
        )
        matching = (row for row in rows if all(map(_folded(row[2]).__contains__, words)))
        found = list(islice(matching, _MOST_FROM_ONE))
        if not found and all(word in title for word in words):
            found = list(rows)[:1]
        for pk, role, content, created_at, off_branch in found:
            text = content if role == Turn.Role.USER else without_citations(content)
            yield {
                "conversation": conversation.pk,
                "title": conversation.title,
                "turn": pk,
                "off_branch": off_branch,
                "role": role,
                "snippet": _snippet(clean_line(text), words),
                "created_at": created_at,
            }


def _folded(text: str) -> str:
    return (
        text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    ).lower()


def _snippet(text: str, words: list[str]) -> str:
    start = max(_folded(text).find(max(words, key=len, default="")) - _BEFORE, 0)
    end = start + _BEFORE + _AFTER
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
