"""Asks an admin for the reason to read a person's content."""

from collections.abc import Iterable
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from conversations.doors.admin.site import page
from conversations.governance.access_reasons import LOOK_MINUTES, What, start_look
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.base.errors import NotFound, Refusal
from ragchat.base.text import clean_line


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=500,
        help_text="They see your name, the time, what you opened and this reason on their "
        f"privacy page. It lasts {LOOK_MINUTES} minutes, and every page that you open is logged.",
        widget=forms.TextInput({"autocomplete": "off", "dir": "auto"}),
    )

    def clean_reason(self) -> str:
        if reason := clean_line(self.cleaned_data["reason"]):
            return reason
        raise forms.ValidationError("Give a reason in words.")


class AskedForm(forms.Form):
    person = forms.ModelMultipleChoiceField(User.objects.order_by("username"))
    what = forms.ChoiceField(choices=What.choices)


def ask_for_reason(
    request: HttpRequest,
    people: Iterable[User],
    then: str,
    what: What,
    ids: Iterable[UUID] = (),
    form: ReasonForm | None = None,
) -> HttpResponse:
    context = {"title": "Give a reason", "people": people, "then": then, "what": what, "ids": ids}
    return page(request, "reason", context | {"form": form or ReasonForm()}, 400 if form else 200)


@require_POST
def give_reason(request: HttpRequest) -> HttpResponse:
    asked, form = AskedForm(request.POST), ReasonForm(request.POST)
    if "person" in asked.errors:
        raise NotFound("There is no such person, or they have been erased.")
    try:
        what, ids = What(asked.cleaned_data["what"]), list(map(UUID, request.POST.getlist("id")))
    except (KeyError, ValueError):
        raise Refusal("Say what the reason is to open.") from None
    people, then = asked.cleaned_data["person"], clean_line(request.POST.get("then", ""))
    if not form.is_valid():
        return ask_for_reason(request, people, then, what, ids, form)
    with transaction.atomic():
        for owner in people:
            start_look(owner, caller(request), form.cleaned_data["reason"], what, ids)
    is_ours = then.startswith("/") and url_has_allowed_host_and_scheme(then, None)
    return redirect(then if is_ours else "admin:index")
