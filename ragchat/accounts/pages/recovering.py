"""Where an admin sets someone's address, or makes them a reset link."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from ragchat.accounts import addresses, resets
from ragchat.accounts.authentication import page_for
from ragchat.accounts.mail_forms import AnyAddressForm
from ragchat.accounts.models import Role, User
from ragchat.accounts.pages.links import public_link
from ragchat.accounts.posted_forms import lasts_at
from ragchat.base.errors import Refusal


@page_for(Role.ADMIN)
def recovery(request: HttpRequest, admin: User, user_id: UUID) -> HttpResponse:
    person = _someone_else(admin, user_id)
    if "address" not in request.POST:
        return _show(request, person)
    form = AnyAddressForm(request.POST)
    if form.is_valid():
        try:
            addresses.set_email(person, form.cleaned_data["address"], admin)
        except Refusal as refusal:
            form.add_error("address", refusal.detail)
        else:
            messages.success(request, "Saved.")
            return redirect("recovery", user_id)
    return _show(request, person, form=form)


@require_POST
@page_for(Role.ADMIN)
def make_reset_link(request: HttpRequest, admin: User, user_id: UUID) -> HttpResponse:
    person = _someone_else(admin, user_id)
    path = reverse("reset-password", args=[resets.make_reset_link(person, admin)])
    lasts_at(request, reverse("recovery", args=[user_id]))
    return _show(request, person, new_link=public_link(request, path))


def _someone_else(admin: User, user_id: UUID) -> User:
    if user_id == admin.pk:
        raise Refusal("Change your own on the Account page, which asks for your password.")
    return get_object_or_404(User, pk=user_id)


def _show(request: HttpRequest, person: User, **context: object) -> HttpResponse:
    defaults = {
        "person": person,
        "form": AnyAddressForm(initial={"address": person.email}),
        "why_no_reset": resets.why_no_reset(person),
    }
    return render(request, "accounts/recovery.html", defaults | context)
