"""Signing in and out of a browser."""

import time

from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from ragchat.accounts.models import SignIn, User
from ragchat.accounts.second_factors import must_enrol
from ragchat.accounts.users import set_password
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.notices import recheck_access
from ragchat.base.rates import Rate, refund, spend

_FAILURES = "failed sign-ins"
_FAILURES_FOR_A_NAME = Rate(10, 300)
# Higher, because an office shares one address.
_FAILURES_FROM_AN_ADDRESS = Rate(100, 300)
_AWAITED = "awaited_code"
_CODE_PATIENCE_SECONDS = 600


def check_password(request: HttpRequest, username: str, password: str) -> User:
    name, address = f"name {username.casefold()}", f"address {request.META.get('REMOTE_ADDR')}"
    # Counted before the check, so that attempts made all at once are counted too.
    spend(_FAILURES_FOR_A_NAME, _FAILURES, name)
    spend(_FAILURES_FROM_AN_ADDRESS, _FAILURES, address)
    # One hash either way, and only whoever knows the password is told.
    user: object = None
    if barred := User.objects.filter(username__iexact=username, is_active=False).first():
        if barred.check_password(password):
            raise Refusal("This account has been deactivated. Ask an admin.")
    else:
        user = auth.authenticate(request, username=username, password=password)
    if not isinstance(user, User):
        raise Refusal("That username and password do not match.")
    refund(_FAILURES, name)
    refund(_FAILURES, address)
    return user


@transaction.atomic
def sign_in(request: HttpRequest, user: User) -> None:
    request.session.pop(_AWAITED, None)
    auth.login(request, user)
    _link_session(request, user)
    record("user.signed_in", user.pk, user.pk)


def await_code(request: HttpRequest, user: User) -> None:
    """They have passed the first step, and are not signed in until `sign_in`."""
    sign_out(request)
    until = time.time() + _CODE_PATIENCE_SECONDS
    request.session[_AWAITED] = [str(user.pk), user.get_session_auth_hash(), until]
    _link_session(request, user)


def awaited_user(request: HttpRequest) -> User | None:
    pk, password_mark, until = request.session.get(_AWAITED, (None, "", 0))
    user = User.objects.filter(pk=pk, is_active=True).first() if time.time() < until else None
    return user if user and user.get_session_auth_hash() == password_mark else None


def sign_out(request: HttpRequest) -> None:
    user = request.user
    auth.logout(request)
    if isinstance(user, User):
        recheck_access(user.pk)


def change_password(request: HttpRequest, user: User, password: str, keep_tokens: bool) -> int:
    """Signs every other browser out, and returns how many tokens it revoked."""
    revoked = set_password(user, password, user, keep_tokens)
    auth.update_session_auth_hash(request, user)
    _link_session(request, user)
    return revoked


def user_of_session(session_key: str | None) -> User | None:
    request = HttpRequest()
    request.session = SessionStore(session_key)
    user = auth.get_user(request)
    return user if isinstance(user, User) and not must_enrol(user) else None


def _link_session(request: HttpRequest, user: User) -> None:
    request.session.save()
    SignIn.objects.update_or_create(session_id=request.session.session_key, defaults={"user": user})


def sign_in_mark(request: HttpRequest) -> dict[str, str]:
    """A context processor: it lets a tab tell that what it kept is from an earlier sign-in."""
    key = request.session.session_key if hasattr(request, "session") else None
    return {"sign_in_mark": salted_hmac("sign-in mark", key or "", algorithm="sha256").hexdigest()}
