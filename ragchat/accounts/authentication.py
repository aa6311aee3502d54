"""Who is calling, and whether their role is enough."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from ragchat.accounts.models import Role, User
from ragchat.accounts.posted_forms import once
from ragchat.accounts.second_factors import FactorRequired, must_enrol
from ragchat.accounts.tokens import user_of_token

View = Callable[..., HttpResponseBase]


def bearer_token(header: str) -> str | None:
    scheme, _, secret = header.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        secret = bearer_token(request.headers.get("Authorization", ""))
        if secret is None:
            return None
        user = user_of_token(secret)
        if user is None:
            raise AuthenticationFailed("This API token is unknown, has expired, or was revoked.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class CookieAuthentication(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        found = super().authenticate(request)
        if found and must_enrol(found[0]):
            raise FactorRequired("Two-factor sign-in is required. Reload the page to set it up.")
        return found


def caller(request: HttpRequest | Request, role: Role = Role.MEMBER) -> User:
    user = request.user
    if not isinstance(user, User):
        raise PermissionDenied("Sign in first.")
    if role == Role.ADMIN and not user.is_admin:
        raise PermissionDenied("Only admins can do this.")
    if role == Role.STAFF and not user.is_staff:
        raise PermissionDenied("Only staff can do this.")
    return user


def page_for(role: Role, enrols: bool = False) -> Callable[[View], View]:
    """Makes a page that needs `role`, and is called with the request's user. Its forms act once.

    Someone who must have a second factor, and has none, reaches only the page that `enrols`.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                # A form's address cannot be come back to.
                return redirect_to_login(
                    request.get_full_path() if request.method == "GET" else reverse("chat")
                )
            if not enrols and must_enrol(caller(request)):
                return redirect("second-factor")
            user = caller(request, role)
            return once(request, lambda: view(request, user, **arguments))

        return checked

    return decorate
