"""One-time links that create an account."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ragchat.accounts.addresses import TAKEN, set_email
from ragchat.accounts.groups import add_member
from ragchat.accounts.mail_server import require_mail
from ragchat.accounts.models import Group, Invitation, Letter, Role, User
from ragchat.accounts.outbox import SEND_MAIL
from ragchat.accounts.tokens import digest
from ragchat.accounts.users import add_user
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import NotFound
from ragchat.base.jobs import send_on_commit

LIFETIME = timedelta(days=7)


@dataclass(frozen=True)
class Invitee:
    address: str
    role: str
    group_ids: list[str]


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


@transaction.atomic
def invite(role: str, inviter: User | None) -> str:
    return _create(role, inviter)[1]


@transaction.atomic
def invite_by_mail(invitees: Iterable[Invitee], inviter: User) -> int:
    """Returns how many. No admin sees these links, so accepting one proves its address."""
    require_mail()
    in_use = addresses_in_use()
    new = {each.address: each for each in invitees if each.address not in in_use}
    for each in new.values():
        invitation, _ = _create(each.role, inviter, email=each.address, group_ids=each.group_ids)
        Letter.objects.create(kind=Letter.Kind.INVITATION, invitation=invitation)
    send_on_commit(SEND_MAIL)
    return len(new)


def addresses_in_use() -> dict[str, str]:
    """Each with why it cannot be invited."""
    invited = open_invitations().exclude(email="").values_list("email", flat=True)
    taken = User.objects.exclude(email="").values_list("email", flat=True)
    already = "This address has an open invitation. Withdraw that to send another."
    return dict.fromkeys(invited, already) | dict.fromkeys(taken, TAKEN)


def renew_secret(invitation: Invitation) -> str | None:
    """For its mail, as that is sent. None if it has gone."""
    secret = secrets.token_urlsafe(24)
    row = open_invitations().filter(pk=invitation.pk)
    renewed = row.update(digest=digest(secret), expires_at=timezone.now() + LIFETIME)
    return secret if renewed else None


def _create(role: str, inviter: User | None, **fields: object) -> tuple[Invitation, str]:
    secret, expires_at = secrets.token_urlsafe(24), timezone.now() + LIFETIME
    invitation = Invitation.objects.create(
        digest=digest(secret), role=role, invited_by=inviter, expires_at=expires_at, **fields
    )
    record("invitation.made", inviter.pk if inviter else None, invitation.pk, role=role)
    return invitation, secret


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
    set_email(user, invitation.email, user)
    if inviter := invitation.invited_by:
        for group in Group.objects.filter(pk__in=invitation.group_ids):
            add_member(group, user, inviter)
    note(User, invitation.invited_by_id)
    return user


@transaction.atomic
def withdraw_invitation(invitation: Invitation, actor: User) -> None:
    Invitation.objects.filter(pk=invitation.pk).delete()
    record("invitation.withdrawn", actor.pk, invitation.pk)
    note(User, invitation.invited_by_id)
