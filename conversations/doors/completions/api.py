"""The routes of OpenAI's protocol, with assistants as its models."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal
from uuid import UUID

from asgiref.sync import async_to_sync
from django.http import StreamingHttpResponse
from django.urls import reverse
from rest_framework.request import Request

from conversations.assistants.models import Assistant
from conversations.assistants.personas import assistants_for
from conversations.doors.completions.annotations import Links
from conversations.doors.completions.bodies import MOST_MEGABYTES
from conversations.doors.completions.delivery import Delivery, S
from conversations.doors.completions.errors import NoSuchModel, describe_as_openai
from conversations.doors.completions.messages import CompletionForm, read_messages
from conversations.doors.completions.progress import begin_stored, begin_unstored
from conversations.doors.completions.protocol import Completion, CompletionShape
from conversations.doors.completions.response_form import ResponseForm, read_input
from conversations.doors.completions.responses import Response, ResponseShape
from ragchat.accounts.models import User
from ragchat.accounts.pages.links import public_link
from ragchat.accounts.routes import Section
from ragchat.base.api import Shape
from ragchat.base.threads import release_connection

api = Section("OpenAI", "v1/", on_error=describe_as_openai)
Events = Annotated[StreamingHttpResponse, "text/event-stream"]


class ModelShape(Shape):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str
    name: str
    description: str


class ModelsShape(Shape):
    object: Literal["list"]
    data: list[ModelShape]


@api.route("GET", "models")
def list_models(user: User) -> ModelsShape:
    """List the assistants as models."""
    return ModelsShape(object="list", data=[_describe(each) for each in assistants_for(user)])


@api.route("GET", "models/<path:model>")
def get_model(user: User, model: str) -> ModelShape:
    """Read one model."""
    return _describe(_find(user, model))


@api.route("POST", "chat/completions", megabytes=MOST_MEGABYTES)
def complete_chat(request: Request, user: User, body: CompletionForm) -> CompletionShape | Events:
    """Answer the last message. Nothing is stored without a conversation."""
    form = body.read()
    assistant, asked = _find(user, form["model"]), read_messages(form["messages"])
    links = _links(request, form["conversation"])

    async def begin() -> Completion:
        if form["conversation"]:
            progress = await begin_stored(user, assistant, form["conversation"], asked.question)
        else:
            progress = await begin_unstored(user, assistant, asked)
        completion = Completion(progress, assistant.slug, asked.question, links)
        completion.with_usage = bool((form.get("stream_options") or {}).get("include_usage"))
        return completion

    return _deliver(begin, form["stream"])


@api.route("POST", "responses", megabytes=MOST_MEGABYTES)
def create_response(request: Request, user: User, body: ResponseForm) -> ResponseShape | Events:
    """Answer the last message of the input, in text. Nothing is stored."""
    form = body.read()
    assistant, asked, links = _find(user, form["model"]), read_input(form), _links(request)

    async def begin() -> Response:
        progress = await begin_unstored(user, assistant, asked)
        return Response(progress, assistant.slug, asked.question, links)

    return _deliver(begin, form["stream"])


def _deliver(begin: Callable[[], Coroutine[Any, Any, Delivery[S]]], as_stream: bool) -> S | Events:
    async def whole() -> S:
        return await (await begin()).whole()

    release_connection()
    if not as_stream:
        return async_to_sync(whole)()
    return StreamingHttpResponse(
        async_to_sync(begin)().events(),
        content_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},  # or nginx would hold the events back
    )


def _links(request: Request, conversation_id: UUID | None = None) -> Links:
    chat = reverse("conversation", args=[conversation_id]) if conversation_id else reverse("chat")
    return Links(public_link(request, reverse("library")), public_link(request, chat))


def _find(user: User, model: str) -> Assistant:
    for assistant in assistants_for(user):
        if assistant.slug == model:
            return assistant
    raise NoSuchModel("There is no such model. /v1/models lists them; ragchat always exists.")


def _describe(assistant: Assistant) -> ModelShape:
    # The protocol requires a time, and none is kept.
    return ModelShape.of(
        assistant, id=assistant.slug, object="model", created=0, owned_by="ragchat"
    )
