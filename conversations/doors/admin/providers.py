"""The pages on which providers are added, and told what they may be sent."""

from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from conversations.assistants.models import ModelProvider
from conversations.doors.admin.assistants import Named
from conversations.doors.admin.chat_model import ADVICE, ConnectionForm, report
from conversations.doors.admin.site import page
from conversations.operations import live
from conversations.operations.connection import keep_key
from conversations.operations.providers import config_of, delete_provider, save_provider
from conversations.operations.trial import try_model
from knowledge.models import Collection
from ragchat.accounts.authentication import caller
from ragchat.accounts.posted_forms import CHANGED_MEANWHILE, is_stale
from ragchat.base.errors import Conflict
from ragchat.base.text import clean_line
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.providers import DEFAULT_PROVIDER_ID, providers
from ragchat.inference.recipients import host_of


class RulesForm(forms.Form):
    name = forms.CharField(max_length=60)
    kept_collections = Named(
        Collection.objects.order_by("name"),
        label="Keep these collections from it",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="It is sent none of their passages, nor an answer or summary drawn from them.",
    )
    gets_memory = forms.BooleanField(
        label="It may be sent people’s memories",
        required=False,
        help_text="If its host is new to someone, their memory pauses until they agree to it.",
    )
    stand_in = forms.ModelChoiceField(
        ModelProvider.objects.none(),
        label="When it is down, ask",
        required=False,
        empty_label="None: quote the documents",
        help_text="That one is sent only what its own rules allow.",
    )
    does_background = forms.BooleanField(
        label="It does the background work",
        required=False,
        help_text="Summaries, and reading for facts if it may be sent memories. If no provider "
        "has this, the default does.",
    )

    def __init__(self, data: Any, row: ModelProvider) -> None:
        super().__init__(data, initial=forms.model_to_dict(row, self.base_fields))
        self._others = ModelProvider.objects.exclude(pk=row.pk)
        self.fields["stand_in"].queryset = self._others  # type: ignore[attr-defined]

    def clean_name(self) -> str:
        if not (name := clean_line(self.cleaned_data["name"])):
            raise forms.ValidationError("Give it a name.")
        if self._others.filter(name=name).exists():
            raise forms.ValidationError("Another provider has this name.")
        return name


def listing(request: HttpRequest) -> HttpResponse:
    live.refresh()
    configs = {pk: each.config for pk, each in providers().items()}
    rows = ModelProvider.objects.select_related("stand_in").prefetch_related("kept_collections")
    context = {
        "title": "Providers",
        "rows": [(row, (at := configs.get(row.pk)) and host_of(at.base_url)) for row in rows],
        "may_add": not settings.ONE_PROVIDER,
    }
    return page(request, "providers", context)


@sensitive_post_parameters("key")
def edit(request: HttpRequest, provider_id: UUID | None = None) -> HttpResponse:
    row = get_object_or_404(ModelProvider, pk=provider_id) if provider_id else ModelProvider()
    if settings.ONE_PROVIDER and not row.is_default:
        raise Conflict("RAGCHAT_ONE_PROVIDER is set, so only the default provider is used.")
    data = request.POST if request.method == "POST" else None
    rules = RulesForm(data, row)
    server = None if row.is_default else ConnectionForm(data, row)
    if rules.is_valid() and is_stale(request, row.pk):
        rules.add_error(None, CHANGED_MEANWHILE)
    if rules.is_valid() and (server is None or _takes_server(request, row, server)):
        kept = rules.cleaned_data.pop("kept_collections")
        for name, value in rules.cleaned_data.items():
            setattr(row, name, value)
        save_provider(row, kept, caller(request))
        live.refresh()
        messages.success(request, "Saved. It holds everywhere within seconds.")
        return redirect("admin:providers")
    title, stored = row.name or "A new provider", row if provider_id else None
    context = {"title": title, "rules": rules, "server": server, "stored": stored}
    return page(request, "provider", context, 400 if data else 200)


@require_POST
def delete(request: HttpRequest, provider_id: UUID) -> HttpResponse:
    others = ModelProvider.objects.exclude(pk=DEFAULT_PROVIDER_ID)
    delete_provider(get_object_or_404(others, pk=provider_id), caller(request))
    live.refresh()
    messages.success(request, "Deleted.")
    return redirect("admin:providers")


def _takes_server(request: HttpRequest, row: ModelProvider, form: ConnectionForm) -> bool:
    """One that is unchanged is not tested, so that its rules can change while it is down."""
    if not (form.is_valid() and form.has_changed()):
        return form.is_valid()
    given = form.cleaned_data
    row.base_url, row.model = given["address"], given["model"]
    row.context_tokens, row.model_class = given["context_tokens"], given["model_class"]
    keep_key(row, given["key"])
    try:
        report(request, "It works.", try_model(config_of(row)))
    except ChatError as error:
        form.refuse(ADVICE.get(error.kind, error.reason))
    return form.is_valid()
