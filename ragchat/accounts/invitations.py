"""One-time links that create an account."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ragchat.accounts.models import Invitation, Role, User
from ragchat.accounts.tokens import digest
from ragchat.accounts.users import add_user
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import NotFound

LIFETIME = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


@transaction.atomic
def invite(role: str, inviter: User | None) -> str:
    secret = secrets.token_urlsafe(24)
    invitation = Invitation.objects.create(
        digest=digest(secret), role=role, invited_by=inviter, expires_at=timezone.now() + LIFETIME
    )
    record("invitation.made", inviter.pk if inviter else None, invitation.pk, role=role)
    return secret


def invite_first_admin() -> str | None:
    if User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        return None
    return invite(Role.ADMIN, None)


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=digest(secret)).first()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> User:
    used, _ = open_invitations().filter(pk=invitation.pk).delete()
    if not used:
        raise NotFound("This link has been used, or has expired.")
    add_user(user, invitation.role, invitation.invited_by)
    note(User, invitation.invited_by_id)
    return user


@transaction.atomic
def withdraw_invitation(invitation: Invitation, actor: User) -> None:
    Invitation.objects.filter(pk=invitation.pk).delete()
    record("invitation.withdrawn", actor.pk, invitation.pk)
    note(User, invitation.invited_by_id)
