"""What a restore replays of accounts, and of the ways into them."""

from typing import Any
from uuid import UUID

from django.contrib.auth.hashers import identify_hasher, is_password_usable, make_password
from django.db.models import Model

from ragchat.accounts.models import (
    Admission,
    Applicant,
    FactorRule,
    Group,
    MailServer,
    Membership,
    Role,
    SecondFactor,
    User,
)
from ragchat.audit.access import Guard, Notes, State
from ragchat.backup.rules import (
    Latest,
    Ranked,
    Related,
    Unchanged,
    deleted,
    digest,
    put,
)

_PASSWORDS = "Passwords that were changed, and must be set with `ragchat changepassword NAME`"
_FACTORS = "Second factors that were added or replaced, and need `ragchat clearfactor NAME`"
_CLOSED = "Accounts deactivated"


def _salt_mark(password: str) -> str:
    """Each password has a new random salt, which tells nothing about it."""
    is_set = password and is_password_usable(password)
    return digest(identify_hasher(password).decode(password)["salt"]) if is_set else ""


def _drop_address(user: User) -> None:
    put(user, "email", "")
    put(user, "email_mark", "")


def _end_admissions() -> str:
    """Someone who was shut out, and whom the backup does not know, could sign on afresh."""
    ended, _ = Admission.objects.all().delete()
    return "Admission without waiting ended, since someone was shut out" if ended else ""


def _unknown_account(key: str, state: State) -> str:
    return _end_admissions() if state["identities"] and not state["is_active"] else ""


def _lock_with_factor(user_id: str, state: State) -> str:
    """Its secret is lost, and a password alone must not open what it did not open before."""
    if not User.objects.filter(pk=user_id).exists():
        return ""
    SecondFactor.objects.create(user_id=user_id, secret=b"")
    return _FACTORS


def _add_factor_rule(key: str, state: State) -> str:
    FactorRule.objects.create(pk=key)
    return ""


class _NamedByProvider(Latest):
    """Groups given by hand that the sign-on provider has named since, and so can take away."""

    def read(self, row: Any) -> list[str]:
        named = Membership.objects.filter(user=row, by_provider=True)
        return sorted(map(str, named.values_list("group", flat=True)))

    def narrow(self, row: Any, noted: list[str], notes: Notes) -> bool:
        by_hand = Membership.objects.filter(user=row, group__in=map(UUID, noted), by_provider=False)
        return bool(by_hand.update(by_provider=True))


ACCOUNT_GUARDS: dict[type[Model], Guard] = {
    Group: Guard(if_gone=deleted("Groups deleted"), shown_by="name"),
    User: Guard(
        [
            Ranked("role", "Roles lowered", Role.values),
            Ranked("is_active", _CLOSED),
            Unchanged(
                "password",
                _PASSWORDS,
                _salt_mark,
                lambda user: put(user, "password", make_password(None)),
            ),
            Unchanged(
                "email_mark",
                "Email addresses that were changed, to set again",
                str,
                _drop_address,
            ),
            Related("tokens", "API tokens revoked"),
            Related("invitations", "Invitations used or withdrawn"),
            Related("identities", "Single sign-on unlinked"),
            Related("groups", "Taken out of groups"),
            _NamedByProvider("provider_groups"),
        ],
        if_gone=lambda user: _CLOSED * put(user, "is_active", False),
        if_missing=_unknown_account,
        shown_by="username",
    ),
    MailServer: Guard(
        [Unchanged("route", "Email turned off", digest, MailServer.delete)],
        if_gone=deleted("Email turned off"),
    ),
    SecondFactor: Guard(
        [
            Unchanged(
                "secret",
                _FACTORS,
                lambda secret: digest(secret.hex()),
                lambda factor: put(factor, "secret", b""),
            ),
            Related("recovery_codes", "Recovery codes used or renewed"),
            Latest("last_step"),
        ],
        if_gone=deleted("Second factors removed"),
        if_missing=_lock_with_factor,
        shown_by="user.username",
    ),
    FactorRule: Guard(
        [Ranked("required_of", "Two-factor sign-in required again", FactorRule.Of.values)],
        if_missing=_add_factor_rule,
    ),
    Admission: Guard(if_gone=deleted("Admissions ended"), shown_by="domain"),
    Applicant: Guard(
        [Ranked("refused", "Requests to join refused", (True, False))],
        if_missing=lambda key, state: _end_admissions() if state["refused"] else "",
    ),
}
