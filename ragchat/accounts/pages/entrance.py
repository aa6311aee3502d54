"""Signing in, signing out and joining."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from ragchat.accounts import sessions
from ragchat.accounts.forms import JoinForm, SignInForm
from ragchat.accounts.invitations import accept_invitation, find_invitation
from ragchat.accounts.models import User
from ragchat.accounts.pages.code import enter
from ragchat.accounts.pages.forms import render_form
from ragchat.accounts.pages.links import own_page
from ragchat.accounts.users import new_user
from ragchat.base.errors import RateLimited, Refusal


def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request.POST or None)
    retry_after = 0
    if form.is_valid():
        try:
            user = sessions.check_password(request, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
            retry_after = refusal.retry_after if isinstance(refusal, RateLimited) else 0
        else:
            return enter(request, user, own_page(request.GET.get("next", "")))
    context = {"form": form, "nobody_yet": not User.objects.exists(), "sso": settings.OIDC_NAME}
    return render_form(request, "accounts/sign_in.html", context, retry_after)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    sessions.sign_out(request)
    return redirect("sign-in")


def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    if invitation is None:
        return render(request, "accounts/join_expired.html", status=404)
    form = JoinForm(request.POST or None)
    if form.is_valid():
        try:
            user = new_user(form.cleaned_data["username"], form.cleaned_data["password"])
            sessions.sign_in(request, accept_invitation(invitation, user))
        except Refusal as refusal:
            form.add_error(None, refusal.detail)
        else:
            return redirect("chat")
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
