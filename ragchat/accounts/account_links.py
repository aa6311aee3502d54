"""One-time links that act on an account. Only a digest is stored."""

import secrets
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from ragchat.accounts.models import AccountLink, Role, User
from ragchat.accounts.tokens import digest
from ragchat.base.errors import NotFound

LIFETIME = timedelta(hours=1)


def make_link(owner: User, purpose: str, address: str = "", admin: User | None = None) -> str:
    """It replaces the last of its kind, but a stranger's request cannot end an admin's link."""
    secret = secrets.token_urlsafe(24)
    earlier = AccountLink.objects.filter(owner=owner, purpose=purpose)
    (earlier if admin else earlier.filter(made_by=None)).delete()
    AccountLink.objects.create(
        owner=owner,
        purpose=purpose,
        seal=_seal(owner, secret),
        address=address,
        made_by=admin,
        expires_at=timezone.now() + LIFETIME,
        digest=digest(secret),
    )
    return secret


def find_link(purpose: str, secret: str) -> AccountLink | None:
    link = (
        AccountLink.objects.filter(digest=digest(secret), purpose=purpose)
        .filter(expires_at__gt=timezone.now(), owner__is_active=True)
        .filter(Q(made_by=None) | Q(made_by__role=Role.ADMIN, made_by__is_active=True))
        .select_related("owner", "made_by")
        .first()
    )
    return link if link and link.seal == _seal(link.owner, secret) else None


def use_link(purpose: str, secret: str) -> AccountLink:
    """Call it in the transaction that acts on it."""
    owners = AccountLink.objects.filter(digest=digest(secret)).values("owner")
    list(User.objects.filter(pk__in=owners).select_for_update(no_key=True))
    if not (link := find_link(purpose, secret)):
        raise NotFound("This link has been used, or has expired.")
    AccountLink.objects.filter(pk=link.pk).delete()
    return link


def _seal(owner: User, secret: str) -> str:
    """So that a link ends when the password or the address changes, by whatever means."""
    return digest(f"{secret} {owner.password} {owner.email_mark}")
