"""Content stays hidden until the admin gives a reason, which its owner is shown."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from conversations.doors.admin.site import page
from conversations.governance.models import Look
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import NotFound
from ragchat.base.text import clean_line

LOOK_MINUTES = 30
_LOOK_LASTS = timedelta(minutes=LOOK_MINUTES)


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=500,
        help_text="They see your name, the time and this reason on their privacy page. "
        f"It lasts {LOOK_MINUTES} minutes, and every page that you open is logged.",
        widget=forms.TextInput({"autocomplete": "off", "dir": "auto"}),
    )

    def clean_reason(self) -> str:
        if reason := clean_line(self.cleaned_data["reason"]):
            return reason
        raise forms.ValidationError("Give a reason in words.")


class PeopleForm(forms.Form):
    person = forms.ModelMultipleChoiceField(User.objects.order_by("username"))


@transaction.atomic
def start_look(owner: User, admin: User, reason: str) -> None:
    Look.objects.create(owner=owner, admin=admin, reason=reason)
    record("content.opened", admin.pk, owner.pk)


def open_until(owner_id: UUID, admin: User) -> datetime | None:
    looks = Look.objects.filter(owner=owner_id, admin=admin, at__gt=timezone.now() - _LOOK_LASTS)
    started = looks.order_by("at").values_list("at", flat=True).last()
    return started + _LOOK_LASTS if started else None


def claim_reading(owner_id: UUID, admin: User, what: str, **details: int | str) -> bool:
    """Whether the admin may read this person's content. If so, it is logged that they did."""
    if not open_until(owner_id, admin):
        return False
    record("content.read", admin.pk, owner_id, what=what, **details)
    return True


def ask_for_reason(
    request: HttpRequest, people: Iterable[User], then: str, form: ReasonForm | None = None
) -> HttpResponse:
    context = {"title": "Give a reason", "people": people, "then": then}
    return page(request, "reason", context | {"form": form or ReasonForm()}, 400 if form else 200)


@require_POST
def give_reason(request: HttpRequest) -> HttpResponse:
    chosen, form = PeopleForm(request.POST), ReasonForm(request.POST)
    if not chosen.is_valid():
        raise NotFound("There is no such person, or they have been erased.")
    people, then = chosen.cleaned_data["person"], clean_line(request.POST.get("then", ""))
    if not form.is_valid():
        return ask_for_reason(request, people, then, form)
    for owner in people:
        start_look(owner, caller(request), form.cleaned_data["reason"])
    is_ours = then.startswith("/") and url_has_allowed_host_and_scheme(then, None)
    return redirect(then if is_ours else "admin:index")
