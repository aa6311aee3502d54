"""Sends the browser to the sign-in provider, and receives it back."""

import json

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from ragchat.accounts import claims, identities
from ragchat.accounts.authentication import page_for
from ragchat.accounts.models import Role, User
from ragchat.accounts.pages.code import enter
from ragchat.accounts.pages.links import own_page, public_link
from ragchat.base.errors import Refusal
from ragchat.base.rates import Rate, refund, spend

# A cookie rather than a session, so that a stranger's visit stores nothing.
_COOKIE = "ragchat_sso"
_PATIENCE_SECONDS = 900
_TRIES = "failed single sign-ons"
_TRIES_FROM_AN_ADDRESS = Rate(100, 300)


@require_GET
def begin(request: HttpRequest) -> HttpResponse:
    try:
        begun = _begin(request) | {"next": own_page(request.GET.get("next", "")[:1000])}
    except Refusal as refusal:
        return _failure(request, refusal)
    return _remembering(begun, redirect(begun.pop("url")))


@require_POST
@page_for(Role.MEMBER)
def link(request: HttpRequest, user: User) -> HttpResponse:
    try:
        begun = _begin(request) | {"link_to": str(user.pk)}
    except Refusal as refusal:
        return _failure(request, refusal)
    # Not a redirect: the content security policy lets no form lead to another site.
    return _remembering(begun, render(request, "accounts/leaving.html", {"url": begun.pop("url")}))


@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    try:
        response = _finish(request)
    except identities.NotAdmitted as refusal:  # no failure, and a whole office may be waiting
        response = _failure(request, refusal, "You have no account here")
    except Refusal as refusal:
        return _failure(request, refusal)
    refund(_TRIES, request.META.get("REMOTE_ADDR"))
    response.delete_cookie(_COOKIE, reverse("sso"))
    return response


def _begin(request: HttpRequest) -> dict[str, str]:
    from ragchat.accounts import oidc  # here, since Authlib would slow every command's start

    _admit(request)
    begun = oidc.begin(_callback_url(request))
    refund(_TRIES, request.META.get("REMOTE_ADDR"))
    return begun


def _finish(request: HttpRequest) -> HttpResponse:
    from ragchat.accounts import oidc

    _admit(request)
    cookie = request.get_signed_cookie(_COOKIE, None, max_age=_PATIENCE_SECONDS)
    begun = json.loads(cookie or "{}")
    if not begun or begun["state"] != request.GET.get("state"):
        raise Refusal("This sign-in has expired, or was begun in another tab or browser.")
    if error := request.GET.get("error"):
        raise Refusal(f"The sign-in provider did not let you in ({error[:100]}).")
    person = oidc.finish(_callback_url(request), request.GET.get("code", ""), begun)
    if "link_to" not in begun:
        user = identities.account_of(person)
        claims.follow_claims(user, person.claims)
        response = enter(request, user, begun["next"])
        if claims.has_overage(person.claims):
            messages.error(request, claims.OVERAGE)
        return response
    if not isinstance(request.user, User) or str(request.user.pk) != begun["link_to"]:
        raise Refusal("You were signed out meanwhile, so nothing was linked.")
    identities.link(request.user, person)
    messages.success(request, f"You can now sign in with {settings.OIDC_NAME}.")
    return redirect("account")


def _admit(request: HttpRequest) -> None:
    if not settings.OIDC_ISSUER:
        raise Http404
    spend(_TRIES_FROM_AN_ADDRESS, _TRIES, request.META.get("REMOTE_ADDR"))


def _callback_url(request: HttpRequest) -> str:
    return public_link(request, reverse("sso-callback"))


def _remembering(begun: dict[str, str], response: HttpResponse) -> HttpResponse:
    response.set_signed_cookie(
        _COOKIE,
        json.dumps(begun),
        max_age=_PATIENCE_SECONDS,
        path=reverse("sso"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _failure(
    request: HttpRequest, refusal: Refusal, title: str = "Single sign-on did not work"
) -> HttpResponse:
    context = {"title": title, "detail": refusal.detail}
    return render(request, "error.html", context, status=refusal.status)
