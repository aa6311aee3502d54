"""A person's email address. Whoever reads its mail can reset the account's password."""

import secrets

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction

from ragchat.accounts.account_links import use_link
from ragchat.accounts.mail_server import require_mail
from ragchat.accounts.models import Letter, User
from ragchat.accounts.outbox import post, warn
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Refusal
from ragchat.base.rates import Rate, spend

TAKEN = "An account already has this address."
_CONFIRMATIONS = Rate(5, 3600)


def checked_address(text: str) -> str:
    address = text.strip().lower()
    try:
        validate_email(address)
        address.rpartition("@")[2].encode("idna")
        # Quotes and encoded words could make a header read as another address.
        if len(address) <= 254 and address.isprintable() and not {'"', "?"} & set(address):
            return address
    except (ValidationError, UnicodeError):
        pass
    raise Refusal("This is not an email address, such as name@example.org.")


@transaction.atomic
def set_email(user: User, address: str, actor: User | None) -> None:
    """An empty address removes it. The old one is told."""
    address = address and checked_address(address)
    if address == user.email:
        return
    warn(user, Letter.Kind.ADDRESS_CHANGED)
    mark = secrets.token_hex(8)
    try:
        User.objects.filter(pk=user.pk).update(email=address, email_mark=mark)
    except IntegrityError:
        raise Conflict(TAKEN) from None
    user.email, user.email_mark = address, mark
    record("user.email_changed", actor.pk if actor else None, user.pk)
    note(User, user.pk)


def ask_to_confirm(user: User, address: str) -> None:
    """Whether another account has the address is told only to whoever reads its mail."""
    require_mail()
    spend(_CONFIRMATIONS, "changes of address", user.pk)
    post(Letter.Kind.CONFIRM, owner=user, address=checked_address(address))


@transaction.atomic
def confirm_address(secret: str) -> None:
    link = use_link(Letter.Kind.CONFIRM, secret)
    set_email(link.owner, link.address, link.owner)
