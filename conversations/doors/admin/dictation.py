"""The page on which dictation is turned on."""

from pathlib import Path

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from conversations.doors.admin.endpoint_form import PLAIN, EndpointForm
from conversations.doors.admin.site import page
from conversations.operations import transcriber_choice
from conversations.operations.models import Transcriber
from ragchat.accounts.authentication import caller
from ragchat.base.errors import Refusal, Unavailable
from ragchat.inference.chat_config import OPENAI_URL

_MODELS = {
    "openai/whisper-small": {
        "label": "Whisper small",
        "about": "The better choice, above all for languages other than English. A download of "
        "970 MB, once. It takes about 2 GB of memory to prepare, and 1 GB in each web process.",
    },
    "openai/whisper-base": {
        "label": "Whisper base",
        "about": "About twice as fast, with more mistakes. A download of 290 MB, once. It takes "
        "about 800 MB of memory to prepare, and 350 MB in each web process.",
    },
}


class TranscriberForm(EndpointForm):
    model = forms.CharField(
        max_length=200, help_text="Such as whisper-1.", widget=forms.TextInput(PLAIN)
    )
    address_hint = f"Such as {OPENAI_URL}, without /audio/transcriptions."


@sensitive_post_parameters("key")
def dictation(request: HttpRequest) -> HttpResponse:
    stored = Transcriber.objects.first()
    given = request.POST if request.method == "POST" else None
    form = TranscriberForm(given, stored if stored and stored.base_url else None)
    if form.is_valid():
        values = (form.cleaned_data[name] for name in ("address", "key", "model"))
        try:
            transcriber_choice.use_endpoint(caller(request), *values)
        except Unavailable as problem:
            form.refuse(problem.detail)
        else:
            messages.success(request, "Connected. Dictation is on.")
            return redirect("admin:dictation")
    context = {"title": "Dictation", "form": form, "stored": stored, "models": _models()}
    response = page(request, "dictation", context, 400 if form.errors else 200)
    if stored and stored.state == Transcriber.State.FETCHING and not form.is_bound:
        response["Refresh"] = "3"
    return response


@require_POST
def use_whisper(request: HttpRequest) -> HttpResponse:
    if (name := request.POST.get("model", "")) not in _models():
        raise Refusal("Choose one of the Whisper models on the Dictation page.")
    transcriber_choice.use_whisper(caller(request), name)
    return redirect("admin:dictation")


@require_POST
def turn_off(request: HttpRequest) -> HttpResponse:
    transcriber_choice.turn_off(caller(request))
    return redirect("admin:dictation")


def _models() -> dict[str, dict[str, str]]:
    if name := settings.WHISPER:
        return {name: {"label": Path(name).name, "about": "RAGCHAT_WHISPER names this model."}}
    return _MODELS
