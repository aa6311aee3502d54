"""The routes of OpenAI's protocol, with assistants as its models."""

from typing import Any

from asgiref.sync import async_to_sync
from django.http import HttpResponseBase, StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.assistants.models import Assistant
from conversations.doors.completions import stored, unstored
from conversations.doors.completions.errors import NoSuchModel, describe_as_openai
from conversations.doors.completions.messages import CompletionForm, read_messages
from conversations.doors.completions.protocol import Completion
from ragchat.accounts.authentication import caller
from ragchat.base.api import WhateverIsAccepted, read
from ragchat.base.text import clean_text
from ragchat.base.threads import release_connection


class _OpenAIView(APIView):
    content_negotiation_class = WhateverIsAccepted

    def get_exception_handler(self) -> Any:
        return describe_as_openai


class ModelsView(_OpenAIView):
    def get(self, request: Request) -> Response:
        assistants = sorted(Assistant.objects.all(), key=lambda each: not each.is_default)
        return Response({"object": "list", "data": [_describe(each) for each in assistants]})


class ModelView(_OpenAIView):
    def get(self, request: Request, model: str) -> Response:
        return Response(_describe(_find(model)))


class CompletionsView(_OpenAIView):
    def post(self, request: Request) -> HttpResponseBase:
        user, form = caller(request), read(CompletionForm, request.data)
        assistant, asked = _find(form["model"]), read_messages(form["messages"])

        async def begin() -> Completion:
            if form["conversation"]:
                progress = await stored.begin(user, assistant, form["conversation"], asked.question)
            else:
                progress = await unstored.begin(user, assistant, asked)
            return Completion(progress, assistant.slug, asked.question)

        async def whole() -> dict[str, Any]:
            return await (await begin()).whole()

        release_connection()
        if not form["stream"]:
            return Response(async_to_sync(whole)())
        with_usage = bool((form.get("stream_options") or {}).get("include_usage"))
        return StreamingHttpResponse(
            async_to_sync(begin)().events(with_usage),
            content_type="text/event-stream",
            headers={"X-Accel-Buffering": "no"},  # or nginx would hold the events back
        )


def _find(model: str) -> Assistant:
    assistant = Assistant.objects.filter(slug=clean_text(model)).first()
    if assistant is None:
        raise NoSuchModel("There is no such model. /v1/models lists them; ragchat always exists.")
    return assistant


def _describe(assistant: Assistant) -> dict[str, Any]:
    return {
        "id": assistant.slug,
        "object": "model",
        "created": 0,  # the protocol requires a time, and none is kept
        "owned_by": "ragchat",
        "name": assistant.name,
        "description": assistant.description,
    }
