"""The page on which a chat model is connected and tested."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from conversations.doors.admin.endpoint_form import PLAIN, EndpointForm
from conversations.doors.admin.site import page
from conversations.operations import connection
from conversations.operations.models import ModelConnection
from conversations.operations.trial import Trial, try_model
from ragchat.accounts.authentication import caller
from ragchat.base.errors import Conflict
from ragchat.inference.chat_config import (
    CAPABLE_CONTEXT,
    MODEL_CLASSES,
    OPENAI_URL,
    ChatConfig,
    ModelInfo,
)
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.recipients import host_of

_ENVIRONMENT_WINS = (
    "The environment names a chat model, and it wins. To connect one here, unset OPENAI_BASE_URL "
    "and OPENAI_API_KEY, and restart."
)
ADVICE = {
    "no_model": "The server does not list exactly one model, so name the one to use.",
    "unauthorized": "The model server did not accept the key.",
    "not_found": "The model was not found there. Check its name, and that the address ends as "
    "the server expects, usually in /v1.",
    "unreachable": "The model server could not be reached from the machine that runs ragchat.",
}


class ConnectionForm(EndpointForm):
    model = forms.CharField(
        required=False,
        max_length=200,
        help_text="Needed if the server has more than one.",
        widget=forms.TextInput(PLAIN),
    )
    context_tokens = forms.IntegerField(
        label="Context, in tokens",
        required=False,
        min_value=1024,
        max_value=100_000_000,
        help_text="If empty, what the server reports or the model is known to have, or else 4,096.",
    )
    model_class = forms.ChoiceField(
        label="Class",
        required=False,
        choices=[("", "Automatic"), *((name, name.capitalize()) for name in MODEL_CLASSES)],
        help_text="A capable model is sent more of the documents, and may write more. Automatic "
        f"means capable from a context of {CAPABLE_CONTEXT:,} tokens. If you choose Capable, an "
        "unknown context is taken to be 32,000.",
    )

    address_hint = f"Such as {OPENAI_URL}, or http://localhost:11434/v1 for Ollama."


@sensitive_post_parameters("key")
def chat_model(request: HttpRequest) -> HttpResponse:
    stored = ModelConnection.objects.first()
    form = ConnectionForm(request.POST if request.method == "POST" else None, stored)
    if form.is_bound and settings.CHAT:
        raise Conflict(_ENVIRONMENT_WINS)
    if form.is_valid():
        names = ("address", "key", "model", "context_tokens", "model_class")
        given = [form.cleaned_data[name] for name in names]
        try:
            trial = try_model(connection.config_for(*given))
        except ChatError as error:
            form.refuse(ADVICE.get(error.kind, error.reason))
        else:
            connection.connect(caller(request), *given)
            report(request, "Connected.", trial)
            return redirect("admin:chat-model")
    context = {"title": "Chat model", "form": form, "stored": stored, "info": _in_force(stored)}
    if settings.CHAT:
        context["environment"] = {
            "host": host_of(settings.CHAT.base_url),
            "model": settings.CHAT.model,
            "notice": _ENVIRONMENT_WINS,
        }
    return page(request, "chat_model", context, 400 if form.errors else 200)


@require_POST
def test(request: HttpRequest) -> HttpResponse:
    config = _config_in_use(ModelConnection.objects.first())
    if config is None:
        raise Conflict("No chat model is connected.")
    try:
        report(request, "It works.", try_model(config))
    except ChatError as error:
        messages.error(request, ADVICE.get(error.kind, error.reason))
    return redirect("admin:chat-model")


@require_POST
def disconnect(request: HttpRequest) -> HttpResponse:
    connection.disconnect(caller(request))
    messages.success(request, "Disconnected.")
    return redirect("admin:chat-model")


def _in_force(stored: ModelConnection | None) -> ModelInfo | None:
    try:
        config = _config_in_use(stored)
        return connection.describe_model(config) if config else None
    except (ChatError, connection.UnreadableKey):
        return None


def _config_in_use(stored: ModelConnection | None) -> ChatConfig | None:
    return settings.CHAT or (connection.config_of(stored) if stored else None)


def report(request: HttpRequest, lead: str, trial: Trial) -> None:
    model = trial.model
    messages.success(
        request,
        f"{lead} {model.name[:200]} began to answer after {trial.seconds:.1f} s. "
        + "It calls tools. " * (not trial.tool_fault)
        + "It reads facts for memory. " * (not trial.reading_fault)
        + f"Its context is taken to be {model.context_tokens:,} tokens, and it counts as "
        f"{'capable' if model.is_capable else 'small'}.",
    )
    if trial.tool_fault:
        messages.warning(
            request,
            f"A tool call failed. {trial.tool_fault} Without tools, answers rest on one search.",
        )
    if trial.reading_fault:
        messages.warning(
            request,
            f"Reading a fact failed. {trial.reading_fault} Memory may learn less with this model.",
        )
