"""The REST route for search."""

from typing import Any
from uuid import UUID

from rest_framework import serializers

from knowledge.library.sightings import note_sightings
from knowledge.models import Sighting
from knowledge.search.query import MAX_QUESTION_LENGTH, build_query
from knowledge.search.ranking import search
from knowledge.search.scope import Scope
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, Form, Moment, Shape
from ragchat.inference.chat_requests import Message

api = Section("Documents")
_A_FILTER: dict[str, Any] = {"max_length": 500, "allow_null": True, "default": None}


class HistoryForm(Form):
    role = serializers.ChoiceField(["user", "assistant", "system"])
    content = CleanText(allow_blank=True)


class SearchForm(Form):
    query = CleanText(max_length=MAX_QUESTION_LENGTH)
    # Not many=True, which would let each message be null as well.
    history = serializers.ListField(child=HistoryForm(), required=False, allow_null=True)
    k = serializers.IntegerField(min_value=1, max_value=50, default=10)
    collections = serializers.ListField(child=serializers.UUIDField(), **_A_FILTER)
    documents = serializers.ListField(child=serializers.UUIDField(), **_A_FILTER)
    tags = serializers.ListField(child=CleanText(), **_A_FILTER)


class HitShape(Shape):
    document_id: UUID
    filename: str
    page: int | None
    heading: str
    text: str
    score: float
    verified_at: Moment | None
    """When staff verified it, if it is a verified answer"""


class HitsShape(Shape):
    results: list[HitShape]


@api.route("POST", "search/")
def search_passages(user: User, body: SearchForm) -> HitsShape:
    """Rank passages as a turn does, before any cut-off."""
    form = body.read()
    history = [Message(**message) for message in form.get("history") or []]
    scope = Scope(*(tuple(form[name] or ()) for name in ("collections", "documents", "tags")))
    hits = search(user, build_query(form["query"], history), form["k"], scope).hits
    note_sightings(user, (hit.document_id for hit in hits), Sighting.How.SEARCH)
    return HitsShape(results=[HitShape.of(hit) for hit in hits])
