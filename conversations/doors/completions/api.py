"""The routes of OpenAI's protocol, with assistants as its models."""

from typing import Annotated, Literal

from asgiref.sync import async_to_sync
from django.http import StreamingHttpResponse

from conversations.assistants.models import Assistant
from conversations.assistants.personas import all_assistants
from conversations.doors.completions.errors import NoSuchModel, describe_as_openai
from conversations.doors.completions.messages import CompletionForm, read_messages
from conversations.doors.completions.progress import begin_stored, begin_unstored
from conversations.doors.completions.protocol import Completion, CompletionShape
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import Shape
from ragchat.base.text import clean_text
from ragchat.base.threads import release_connection

api = Section("OpenAI", "v1/", on_error=describe_as_openai)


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
def list_models() -> ModelsShape:
    """List the assistants as models."""
    return ModelsShape(object="list", data=[_describe(each) for each in all_assistants()])


@api.route("GET", "models/<path:model>")
def get_model(model: str) -> ModelShape:
    """Read one model."""
    return _describe(_find(model))


@api.route("POST", "chat/completions")
def complete_chat(
    user: User, body: CompletionForm
) -> CompletionShape | Annotated[StreamingHttpResponse, "text/event-stream"]:
    """Answer the last message. Nothing is stored without a conversation."""
    form = body.read()
    assistant, asked = _find(form["model"]), read_messages(form["messages"])

    async def begin() -> Completion:
        if form["conversation"]:
            progress = await begin_stored(user, assistant, form["conversation"], asked.question)
        else:
            progress = await begin_unstored(user, assistant, asked)
        return Completion(progress, assistant.slug, asked.question)

    async def whole() -> CompletionShape:
        return await (await begin()).whole()

    release_connection()
    if not form["stream"]:
        return async_to_sync(whole)()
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


def _describe(assistant: Assistant) -> ModelShape:
    # The protocol requires a time, and none is kept.
    return ModelShape.of(
        assistant, id=assistant.slug, object="model", created=0, owned_by="ragchat"
    )
