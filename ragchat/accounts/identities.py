"""Links accounts to people at the single sign-on provider.

Only the issuer and the subject say who someone is. A name or an address can be changed or reused,
so it never opens an existing account.
"""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from ragchat.accounts.admissions import is_admitted
from ragchat.accounts.models import Applicant, Identity, Role, User
from ragchat.accounts.users import add_user, new_user
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Refusal
from ragchat.base.text import clean_line


class NotAdmitted(Refusal):
    status = 403


@dataclass(frozen=True)
class Person:
    issuer: str
    subject: str
    name: str
    email: str = ""
    email_verified: bool = False
    claims: Mapping[str, Any] = field(default_factory=dict, repr=False)


def account_of(person: Person) -> User:
    user = _linked_to(person) or _apply(person)
    if not user.is_active:
        raise Refusal("Your account here is closed. Ask an admin.")
    return user


def admit(applicant: Applicant, actor: User | None) -> User:
    person = Person(applicant.issuer, applicant.subject, applicant.name)
    wanted = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(person.name))[:140].strip("-")
    try:
        return _create(wanted, person, actor)
    except Refusal:  # the name is taken or empty, or another tab got there first
        other_name = f"{wanted or 'user'}-{secrets.token_hex(3)}"
        return _linked_to(person) or _create(other_name, person, actor)


@transaction.atomic
def link(user: User, person: Person) -> None:
    Applicant.objects.filter(issuer=person.issuer, subject=person.subject).delete()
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


def _apply(person: Person) -> User:
    """A refusal holds even if their domain, or everyone, is admitted."""
    if settings.OIDC_LINKED_ONLY:
        raise Refusal(
            "No account here is linked to that sign-in. Ask an admin for an invitation, and "
            "then link it on your Account page."
        )
    details = {
        "name": clean_line(person.name)[:255],
        "email": clean_line(person.email)[:255],
        "email_verified": person.email_verified,
        "asked_at": timezone.now(),
    }
    applicant, _ = Applicant.objects.update_or_create(
        details, issuer=person.issuer, subject=person.subject
    )
    if applicant.refused:
        raise NotAdmitted("An admin has refused you an account here.")
    if not is_admitted(person.email if person.email_verified else ""):
        raise NotAdmitted("An admin has to admit you first. Sign in again once they have.")
    return admit(applicant, None)


@transaction.atomic
def _create(username: str, person: Person, actor: User | None) -> User:
    user = add_user(new_user(username), Role.MEMBER, actor)
    link(user, person)
    return user
