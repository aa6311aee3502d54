"""Links accounts to people at the single sign-on provider.

Only the issuer and the subject say who someone is. A name or an address can be changed or reused,
so it only suggests a new account's username.
"""

import re
import secrets
from dataclasses import dataclass

from django.conf import settings
from django.db import IntegrityError, transaction

from ragchat.accounts.models import Identity, Role, User
from ragchat.accounts.users import add_user, new_user
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Refusal


@dataclass(frozen=True)
class Person:
    issuer: str
    subject: str
    name: str


def account_of(person: Person) -> User:
    user = _linked_to(person) or _new_account(person)
    if not user.is_active:
        raise Refusal("Your account here is closed. Ask an admin.")
    return user


@transaction.atomic
def link(user: User, person: Person) -> None:
    if _linked_to(person) == user:
        return
    try:
        Identity.objects.create(user=user, issuer=person.issuer, subject=person.subject)
    except IntegrityError:
        raise Conflict(
            "That sign-in belongs to another account here, or this account already has one."
        ) from None
    record("user.linked", user.pk, user.pk)


def _linked_to(person: Person) -> User | None:
    linked = User.objects.filter(
        identities__issuer=person.issuer, identities__subject=person.subject
    )
    return linked.first()


def _new_account(person: Person) -> User:
    if settings.OIDC_LINKED_ONLY:
        raise Refusal(
            "No account here is linked to that sign-in. Ask an admin for an invitation, and "
            "then link it on your Account page."
        )
    wanted = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(person.name))[:140].strip("-")
    try:
        return _create(wanted, person)
    except Refusal:  # the name is taken or empty, or another tab got there first
        return _linked_to(person) or _create(f"{wanted or 'user'}-{secrets.token_hex(3)}", person)


@transaction.atomic
def _create(username: str, person: Person) -> User:
    user = add_user(new_user(username), Role.MEMBER)
    link(user, person)
    return user
