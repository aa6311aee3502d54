"""API tokens. They are long and random, so a fast hash is enough to store them."""

import hashlib
import secrets

from django.db import transaction

from ragchat.accounts.models import ApiToken, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.notices import recheck_access


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def issue_token(user: User, name: str) -> str:
    secret = "rc_" + secrets.token_urlsafe(32)
    token = ApiToken.objects.create(user=user, name=name, digest=digest(secret))
    record("token.issued", user.pk, token.pk)
    return secret


@transaction.atomic
def revoke_token(token: ApiToken) -> None:
    ApiToken.objects.filter(pk=token.pk).delete()
    record("token.revoked", token.user_id, token.pk)
    note(User, token.user_id)
    recheck_access(token.user_id)


def user_of_token(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=digest(secret), is_active=True).first()
