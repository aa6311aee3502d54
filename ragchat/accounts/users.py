"""Creating people and changing what they may do."""

from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q

from ragchat.accounts.encryption import create_key
from ragchat.accounts.models import Invitation, Role, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound, Refusal
from ragchat.base.notices import recheck_access


def new_user(username: str, password: str | None = None) -> User:
    """A checked, unsaved user. Hashing is slow, so it is done outside any transaction."""
    user = User(username=User.normalize_username(username))
    try:
        user.full_clean(exclude=["password"])
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    user.set_password(password)
    return user


@transaction.atomic
def add_user(user: User, role: str, actor: User | None = None) -> User:
    user.role = role
    try:
        user.save(force_insert=True)
    except IntegrityError:
        raise Conflict("That username is taken.") from None
    create_key(user)
    if user.is_admin:
        Invitation.objects.filter(invited_by=None).delete()
    record("user.created", actor.pk if actor else None, user.pk, role=role)
    return user


def set_password(user: User, password: str, actor: User | None, keep_tokens: bool = False) -> int:
    """Returns how many tokens it revoked. Django ends the sessions opened with the old one."""
    hash_password(user, password)
    return store_password(user, actor, keep_tokens)


def hash_password(user: User, password: str) -> None:
    """It is slow, so it is done outside any transaction."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    user.set_password(password)


def store_password(user: User, actor: User | None, keep_tokens: bool = False) -> int:
    with transaction.atomic():
        user.save(update_fields=["password"])
        revoked = 0 if keep_tokens else user.tokens.all().delete()[0]
        record("user.password_changed", actor.pk if actor else None, user.pk, tokens=revoked)
        note(User, user.pk)
        recheck_access(user.pk)
    return revoked


@transaction.atomic
def change_access(user: User, role: str, active: bool, actor: User | None) -> None:
    if role != Role.ADMIN or not active:
        refuse_last_admin(user)
        user.invitations.all().delete()
        user.links_made.all().delete()
    if not active:
        user.account_links.all().delete()
    was_active = User.objects.filter(pk=user.pk, is_active=True).exists()
    User.objects.filter(pk=user.pk).update(role=role, is_active=active)
    # On reactivation too, for one that was made just as they were deactivated.
    if not (active and was_active):
        user.tokens.all().delete()
        end_sessions(user)
    record("user.access_changed", actor.pk if actor else None, user.pk, role=role, active=active)
    note(User, user.pk)
    recheck_access(user.pk)


def end_sessions(user: User, but: str | None = None) -> None:
    Session.objects.filter(signin__user=user).exclude(pk=but).delete()
    recheck_access(user.pk)


def lock_access(user: User) -> User:
    """The person as they now are. The admins are locked too, in `refuse_last_admin`'s order."""
    wanted = Q(pk=user.pk) | Q(role=Role.ADMIN, is_active=True)
    for locked in User.objects.select_for_update(no_key=True).filter(wanted).order_by("pk"):
        if locked == user:
            return locked
    raise NotFound("This account was deleted.")


def refuse_last_admin(user: User) -> None:
    # Locked, or two admins could each remove the other.
    admins = User.objects.select_for_update(no_key=True).filter(role=Role.ADMIN, is_active=True)
    if list(admins.order_by("pk")) == [user]:
        raise Conflict("This is the last admin. Make someone else an admin first.")
