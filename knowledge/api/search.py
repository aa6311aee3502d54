"""The REST route for search."""

from typing import Any

from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.search.query import MAX_QUESTION_LENGTH, build_query
from knowledge.search.ranking import search
from knowledge.search.scope import Scope
from ragchat.accounts.authentication import caller
from ragchat.base.api import CleanText, read
from ragchat.inference.chat_requests import Message

_A_FILTER: dict[str, Any] = {"max_length": 500, "allow_null": True, "default": None}


class HistoryForm(serializers.Serializer[Any]):
    role = serializers.ChoiceField(["user", "assistant", "system"])
    content = CleanText(allow_blank=True)


class SearchForm(serializers.Serializer[Any]):
    query = CleanText(max_length=MAX_QUESTION_LENGTH)
    # Not many=True, which would let each message be null as well.
    history = serializers.ListField(child=HistoryForm(), required=False, allow_null=True)
    k = serializers.IntegerField(min_value=1, max_value=50, default=10)
    collections = serializers.ListField(child=serializers.UUIDField(), **_A_FILTER)
    documents = serializers.ListField(child=serializers.UUIDField(), **_A_FILTER)
    tags = serializers.ListField(child=CleanText(), **_A_FILTER)


@api_view(["POST"])
def search_passages(request: Request) -> Response:
    form = read(SearchForm, request.data)
    history = [Message(**message) for message in form.get("history") or []]
    scope = Scope(*(tuple(form[name] or ()) for name in ("collections", "documents", "tags")))
    hits = search(caller(request), build_query(form["query"], history), form["k"], scope).hits
    fields = ("document_id", "filename", "text", "page", "heading", "score")
    return Response({"results": [{name: getattr(hit, name) for name in fields} for hit in hits]})
