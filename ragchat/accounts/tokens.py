"""API tokens. They are long and random, so a fast hash is enough to store them."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from ragchat.accounts.models import ApiToken, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.notices import recheck_access
from ragchat.base.prepared import fetch, prepared

_MOST_DAYS = 3650
_USE_NOTED_EVERY = timedelta(minutes=10)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def issue_token(user: User, name: str, days: int | None = None) -> str:
    if days is not None and not 0 < days <= _MOST_DAYS:
        raise Refusal(f"A token that expires lasts from 1 to {_MOST_DAYS} days.")
    expiry = timezone.now() + timedelta(days=days) if days else None
    secret = "rc_" + secrets.token_urlsafe(32)
    token = ApiToken.objects.create(user=user, name=name, digest=digest(secret), expires_at=expiry)
    record("token.issued", user.pk, token.pk)
    return secret


@transaction.atomic
def revoke_token(token: ApiToken) -> None:
    ApiToken.objects.filter(pk=token.pk).delete()
    record("token.revoked", token.user_id, token.pk)
    note(User, token.user_id)
    recheck_access(token.user_id)


def user_of_token(secret: str) -> User | None:
    token = _with_digest.first(digest(secret))
    user = fetch(User, token.user_id) if token else None
    if not (token and user and user.is_active) or token.has_expired:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > _USE_NOTED_EVERY:
        with suppress(OperationalError):  # a full disk must not stop people reading
            ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return user


@prepared
def _with_digest(wanted: str) -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(digest=wanted)
