"""The REST routes for facts, and for searching memory."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from conversations.doors.rest.erasure import erasure_response
from conversations.doors.shapes import describe_fact
from conversations.governance.erasure.targets import AllMemory, Memories
from conversations.history.conversations import find_project
from conversations.memory.facts.changes import MAX_FACT_LENGTH, add_by_hand, correct_fact, mark_fact
from conversations.memory.facts.timeline import KnownFact, Status, all_facts
from conversations.memory.recall.search import FACT, TURN, rank_facts, search_memory, vector_for
from conversations.memory.state import state_of
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.base.api import PAGE_SIZE, CleanText, read
from ragchat.base.errors import NotFound, Refusal
from ragchat.base.text import clean_line

_CLOSE_ENOUGH_TO_LIST = 0.3


class ListForm(serializers.Serializer[Any]):
    status = serializers.ChoiceField(list(Status), required=False)
    q = CleanText(max_length=MAX_FACT_LENGTH, allow_blank=True, default="")
    start = serializers.IntegerField(min_value=0, default=0)


class AddForm(serializers.Serializer[Any]):
    text = CleanText(max_length=MAX_FACT_LENGTH)
    project = serializers.UUIDField(allow_null=True, default=None)


class ChangeForm(serializers.Serializer[Any]):
    text = CleanText(max_length=MAX_FACT_LENGTH, required=False)
    pinned = serializers.BooleanField(required=False)
    approved = serializers.BooleanField(required=False)


class SearchForm(serializers.Serializer[Any]):
    query = CleanText(max_length=MAX_QUESTION_LENGTH)
    k = serializers.IntegerField(min_value=1, max_value=100, default=10)
    kinds = serializers.ListField(
        child=serializers.ChoiceField([FACT, TURN]), allow_null=True, default=None
    )


class FactsView(APIView):
    def get(self, request: Request) -> Response:
        form = read(ListForm, request.query_params.dict())
        facts = all_facts(state_of(caller(request).pk))
        wanted = {form["status"]} if "status" in form else set(Status) - {Status.WITHDRAWN}
        facts = [fact for fact in facts if fact.status in wanted]
        if form["q"]:
            facts = _matching(facts, form["q"])
        end = form["start"] + PAGE_SIZE
        after = replace_query_param(request.build_absolute_uri(), "start", end)
        results = [describe_fact(fact) for fact in facts[form["start"] : end]]
        return Response({"results": results, "next": after if end < len(facts) else None})

    def post(self, request: Request) -> Response:
        user, form = caller(request), read(AddForm, request.data)
        fact = add_by_hand(user, clean_line(form["text"]), find_project(user, form["project"]))
        return Response(_with_history(user, fact.pk), 201)

    def delete(self, request: Request) -> Response:
        return erasure_response(request, AllMemory(caller(request)))


class FactView(APIView):
    def get(self, request: Request, fact_id: UUID) -> Response:
        return Response(_with_history(caller(request), fact_id))

    def patch(self, request: Request, fact_id: UUID) -> Response:
        user, changes = caller(request), read(ChangeForm, request.data)
        fact = _with_history(user, fact_id)
        if not changes:
            raise Refusal("Send text, pinned or approved.")
        if changes.get("pinned") and fact["sensitive"]:
            raise Refusal("A sensitive memory cannot be pinned: it would go with every question.")
        if (text := clean_line(changes.pop("text", fact["text"]))) != fact["text"]:
            fact_id = correct_fact(user, fact_id, text).pk
        if changes:
            mark_fact(user, fact_id, **changes)
        return Response(_with_history(user, fact_id))

    def delete(self, request: Request, fact_id: UUID) -> Response:
        user = caller(request)
        _with_history(user, fact_id)
        return erasure_response(request, Memories(user, (fact_id,)))


@api_view(["POST"])
def search(request: Request) -> Response:
    form = read(SearchForm, request.data)
    found = search_memory(caller(request), form["query"], form["k"], form["kinds"] or (FACT, TURN))
    fields = ("kind", "id", "external_id", "text", "score", "said_at", "why")
    return Response({"results": [{name: getattr(each, name) for name in fields} for each in found]})


def _matching(facts: list[KnownFact], query: str) -> list[KnownFact]:
    by_id = {fact.row.pk: fact for fact in facts}
    return [
        by_id[each.id]
        for each in rank_facts(facts, query, vector_for(query))
        if each.coverage
        or each.meaning > _CLOSE_ENOUGH_TO_LIST
        or query.casefold() in each.text.casefold()
    ]


def _with_history(user: User, fact_id: UUID) -> dict[str, Any]:
    facts = all_facts(state_of(user.pk))
    fact = next((each for each in facts if each.row.pk == fact_id), None)
    if fact is None:
        raise NotFound("This memory does not exist, or was deleted.")
    history = [
        describe_fact(other)
        for other in reversed(facts)
        if other is not fact and other.row.topic == fact.row.topic and other.scopes & fact.scopes
        if not other.is_withdrawn
    ]
    return describe_fact(fact) | {"history": history}
