"""A person's own password and API tokens."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from ragchat.accounts import sessions, tokens
from ragchat.accounts.authentication import page_for
from ragchat.accounts.forms import ChangePasswordForm, TokenForm
from ragchat.accounts.models import Role, User
from ragchat.accounts.pages.email import email_section
from ragchat.accounts.posted_forms import lasts_at
from ragchat.base.errors import RateLimited, Refusal


@page_for(Role.MEMBER)
def account(request: HttpRequest, user: User) -> HttpResponse:
    return _show(request, user)


@require_POST
@page_for(Role.MEMBER)
def change_password(request: HttpRequest, user: User) -> HttpResponse:
    form = ChangePasswordForm(request.POST)
    if form.is_valid():
        try:
            sessions.check_password(request, user.username, form.cleaned_data["current"])
        except RateLimited as refusal:
            form.add_error(None, refusal.detail)
        except Refusal:
            form.add_error("current", "That is not your current password.")
    if form.is_valid():
        password, keep_tokens = form.cleaned_data["password"], form.cleaned_data["keep_tokens"]
        try:
            revoked = sessions.change_password(request, user, password, keep_tokens)
        except Refusal as refusal:
            form.add_error("password", refusal.detail)
        else:
            done = "Your password is changed. Other browsers are signed out."
            messages.success(request, f"{done} API tokens revoked: {revoked}." if revoked else done)
            return redirect("account")
    return _show(request, user, password_form=form)


@require_POST
@page_for(Role.MEMBER)
def issue_token(request: HttpRequest, user: User) -> HttpResponse:
    form = TokenForm(request.POST)
    if not form.is_valid():
        return _show(request, user, token_form=form)
    lasts_at(request, reverse("account"))
    secret = tokens.issue_token(user, form.cleaned_data["name"], form.cleaned_data["days"])
    return _show(request, user, new_token=secret)


@require_POST
@page_for(Role.MEMBER)
def revoke_token(request: HttpRequest, user: User, token_id: UUID) -> HttpResponse:
    tokens.revoke_token(get_object_or_404(user.tokens, pk=token_id))
    messages.success(request, "The token is revoked.")
    return redirect("account")


def _show(request: HttpRequest, user: User, **context: object) -> HttpResponse:
    defaults = {
        "password_form": ChangePasswordForm(),
        "token_form": TokenForm(),
        "tokens": user.tokens.order_by("created_at"),
        "sso": settings.OIDC_NAME,
        "is_linked": user.identities.filter(issuer=settings.OIDC_ISSUER).exists(),
    }
    return render(request, "accounts/account.html", defaults | email_section(user) | context)
