"""The REST routes for conversations and their turns."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from conversations.answering import running
from conversations.answering.questions import show_turn
from conversations.answering.running import ended_answer
from conversations.answering.store import fail_abandoned
from conversations.assistants.personas import find_assistant
from conversations.doors.rest.erasure import erasure_response
from conversations.doors.shapes import describe_conversation, describe_turn, describe_turns
from conversations.governance.erasure.targets import AllTurns
from conversations.history.conversations import (
    MAX_TITLE_LENGTH,
    find_conversation,
    find_project,
    pin_conversation,
    rename_conversation,
    start_conversation,
    switch_assistant,
)
from conversations.history.tree import branch_ids, versions_of
from conversations.memory.projects import move_conversation
from conversations.models import Conversation, Trace
from ragchat.accounts.authentication import caller
from ragchat.base.api import PAGE_SIZE, CleanText, list_response, query_flag, read
from ragchat.base.errors import Refusal
from ragchat.base.threads import release_connection


class StartForm(serializers.Serializer[Any]):
    title = CleanText(max_length=MAX_TITLE_LENGTH, allow_blank=True, allow_null=True, default="")
    temporary = serializers.BooleanField(default=False)
    project = serializers.UUIDField(allow_null=True, default=None)
    assistant = serializers.UUIDField(allow_null=True, default=None)


class ChangeForm(serializers.Serializer[Any]):
    title = CleanText(max_length=MAX_TITLE_LENGTH, required=False)
    project = serializers.UUIDField(allow_null=True, required=False)
    assistant = serializers.UUIDField(allow_null=True, required=False)
    pinned = serializers.BooleanField(required=False)


class ListForm(serializers.Serializer[Any]):
    project = serializers.UUIDField(required=False)
    pinned = serializers.BooleanField(required=False)


class AskForm(serializers.Serializer[Any]):
    content = CleanText(allow_blank=True)  # `store_question` judges it, the same for every door
    client_id = CleanText(allow_blank=True, allow_null=True, default="")


class TurnsPageForm(serializers.Serializer[Any]):
    start = serializers.IntegerField(min_value=0, default=0)


class ConversationsView(APIView):
    def get(self, request: Request) -> Response:
        narrowed = read(ListForm, request.query_params.dict())
        conversations = Conversation.objects.visible_to(caller(request)).filter(**narrowed)
        return list_response(request, conversations, "-updated_at", describe_conversation)

    def post(self, request: Request) -> Response:
        form = read(StartForm, request.data)
        user = caller(request)
        project = find_project(user, form["project"])
        assistant = find_assistant(form["assistant"]) if form["assistant"] else None
        conversation = start_conversation(
            user, form["title"] or "", form["temporary"], project, assistant
        )
        return Response(describe_conversation(conversation), 201)


class ConversationView(APIView):
    def get(self, request: Request, conversation_id: UUID) -> Response:
        return Response(describe_conversation(find_conversation(caller(request), conversation_id)))

    def patch(self, request: Request, conversation_id: UUID) -> Response:
        conversation = find_conversation(caller(request), conversation_id)
        form = read(ChangeForm, request.data)
        if not form:
            raise Refusal("Send a title, a project, an assistant or pinned.")
        if "assistant" in form:
            switch_assistant(conversation, find_assistant(form["assistant"]))
        if "project" in form:
            move_conversation(conversation, find_project(caller(request), form["project"]))
        if "pinned" in form:
            pin_conversation(conversation, form["pinned"])
        if "title" in form:
            rename_conversation(conversation, form["title"])
        return Response(describe_conversation(conversation))

    def delete(self, request: Request, conversation_id: UUID) -> Response:
        return erasure_response(request, find_conversation(caller(request), conversation_id))


class TurnsView(APIView):
    def get(self, request: Request, conversation_id: UUID) -> Response:
        conversation = find_conversation(caller(request), conversation_id)
        start = read(TurnsPageForm, request.query_params.dict())["start"]
        end, html = start + PAGE_SIZE, query_flag(request, "html")
        fail_abandoned(conversation.turns.all())
        branch = branch_ids(conversation.head_id)
        page = conversation.turns.filter(pk__in=branch[start:end]).order_by("number")
        turns = list(page.select_related("rating"))
        after = replace_query_param(request.build_absolute_uri(), "start", end)
        results = describe_turns(turns, html)
        versions = versions_of(conversation, turns)
        for turn, described in zip(turns, results, strict=True):
            if turn.pk in versions:
                described["versions"] = versions[turn.pk]
        return Response({"results": results, "next": after if end < len(branch) else None})

    def post(self, request: Request, conversation_id: UUID) -> Response:
        user = caller(request)
        find_conversation(user, conversation_id)
        form = read(AskForm, request.data)
        ask = partial(running.ask, user, conversation_id, form["content"], form["client_id"] or "")
        return _answer_response(request, conversation_id, ask)

    def delete(self, request: Request, conversation_id: UUID) -> Response:
        conversation = find_conversation(caller(request), conversation_id)
        return erasure_response(request, AllTurns(conversation))


@api_view(["DELETE"])
def delete_turn(request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
    conversation = find_conversation(caller(request), conversation_id)
    return erasure_response(request, get_object_or_404(conversation.turns, pk=turn_id))


@api_view(["POST"])
def retry_turn(request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
    retry = partial(running.retry, caller(request), conversation_id, turn_id)
    return _answer_response(request, conversation_id, retry)


@api_view(["POST"])
def edit_turn(request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
    user = caller(request)
    find_conversation(user, conversation_id)
    form = read(AskForm, request.data)
    edit = partial(
        running.edit, user, conversation_id, turn_id, form["content"], form["client_id"] or ""
    )
    return _answer_response(request, conversation_id, edit)


@api_view(["POST"])
def show_branch(request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
    show_turn(caller(request), conversation_id, turn_id)
    return Response(status=204)


@api_view(["POST"])
def stop_answer(request: Request, conversation_id: UUID) -> Response:
    async_to_sync(running.stop)(find_conversation(caller(request), conversation_id).pk)
    return Response(status=204)


@api_view(["GET"])
def trace(request: Request, conversation_id: UUID, turn_id: UUID) -> Response:
    conversation = find_conversation(caller(request), conversation_id)
    found = get_object_or_404(Trace, answer=turn_id, answer__conversation=conversation)
    return Response({"query": found.query, **found.figures})


def _answer_response(
    request: Request, conversation_id: UUID, begin: Callable[[], Awaitable[UUID]]
) -> Response:
    async def answer() -> Any:
        return await ended_answer(conversation_id, await begin())

    html = query_flag(request, "html")
    # Under ASGI this thread is the request's own, so waiting here holds nothing shared.
    release_connection()
    return Response(describe_turn(async_to_sync(answer)(), html), 201)
