"""Two-factor sign-in: an authenticator app's codes (TOTP), and one-time recovery codes."""

import secrets
from base64 import b32encode
from textwrap import wrap

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from pyotp import TOTP
from pyotp.exceptions import OTPVerificationError

from ragchat.accounts.encryption import seal, unseal
from ragchat.accounts.models import FactorRule, RecoveryCode, SecondFactor, User
from ragchat.accounts.tokens import digest
from ragchat.accounts.users import end_sessions
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Forbidden, Refusal
from ragchat.base.notices import recheck_access
from ragchat.base.prepared import prepared
from ragchat.base.rates import Rate, refund, spend

_RECOVERY_CODES = 10
_RECOVERY_BYTES = 10  # too many to guess, so a fast hash is enough to store them
_FAILURES = {"wrong codes": Rate(5, 300), "wrong codes in a day": Rate(30, 86400)}


class FactorRequired(Forbidden):
    code = "second_factor_required"


def has_factor(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


@prepared
def _rules() -> QuerySet[FactorRule]:
    return FactorRule.objects.all()


def required_of() -> str:
    return (_rules.first() or FactorRule()).required_of


def must_enrol(user: User) -> bool:
    rule = required_of()
    has_password = user.has_usable_password()
    applies = rule == FactorRule.Of.EVERYONE or (rule == FactorRule.Of.PASSWORDS and has_password)
    return applies and not has_factor(user)


@transaction.atomic
def require(of: str, actor: User) -> None:
    if of not in FactorRule.Of.values:
        raise Refusal("Choose who must use two-factor sign-in.")
    FactorRule.objects.update_or_create({"required_of": of}, pk=1)
    record("second_factor.required", actor.pk, None, of=of)
    note(FactorRule, 1)
    signed_in = User.objects.filter(second_factor=None, sign_ins__isnull=False).distinct()
    for pk in signed_in.values_list("pk", flat=True):
        recheck_access(pk)


@transaction.atomic
def enrol(user: User, secret: str, code: str, session_key: str | None) -> list[str]:
    """Signs every other browser out, as none has given a code. Returns the recovery codes."""
    if not (step := _step_of(secret, _plain(code))):
        raise Refusal("That is not the app's code. Check that your phone's clock is right.")
    try:
        factor = SecondFactor.objects.create(
            user=user, secret=seal(user.pk, secret), last_step=step
        )
    except IntegrityError:
        raise Conflict("Two-factor sign-in is already on.") from None
    end_sessions(user, but=session_key)
    return _issue_recovery_codes(factor, "second_factor.added")


@transaction.atomic
def renew_recovery_codes(factor: SecondFactor) -> list[str]:
    factor.recovery_codes.all().delete()
    return _issue_recovery_codes(factor, "second_factor.codes_renewed")


def use_code(factor: SecondFactor, code: str) -> bool:
    """Spends it, or refuses. Returns whether it was a recovery code."""
    whose = f"{factor.pk} {factor.created_at}"  # a new factor starts a new count
    for what, rate in _FAILURES.items():
        spend(rate, what, whose)
    is_recovery = _spend_code(factor, _plain(code))
    for what in _FAILURES:
        refund(what, whose)
    return is_recovery


@transaction.atomic
def remove_own(factor: SecondFactor) -> None:
    SecondFactor.objects.filter(pk=factor.pk).delete()
    record("second_factor.removed", factor.pk, factor.pk)
    note(SecondFactor, factor.pk)
    recheck_access(factor.pk)


@transaction.atomic
def clear(user: User, actor: User | None) -> None:
    """For one that is lost. It signs them out, since a lost phone may be signed in."""
    if user == actor:
        raise Refusal("Remove your own second factor on your Account page, with a code.")
    if not SecondFactor.objects.filter(user=user).delete()[0]:
        raise Conflict("This person has no second factor.")
    end_sessions(user)
    record("second_factor.cleared", actor.pk if actor else None, user.pk)
    note(SecondFactor, user.pk)


@transaction.atomic
def _spend_code(factor: SecondFactor, code: str) -> bool:
    """Each write is conditional, so of two requests with one code only one succeeds."""
    step = _step_of(unseal(bytes(factor.secret)).decode(), code) if factor.secret else 0
    if step:
        if not SecondFactor.objects.filter(pk=factor.pk, last_step__lt=step).update(last_step=step):
            raise Refusal("That code has been used. Wait for the app's next one.")
    elif factor.recovery_codes.filter(digest=digest(code)).delete()[0]:
        record("second_factor.recovery_code_used", factor.pk, factor.pk)
    else:
        raise Refusal("That code is wrong, or has been used.")
    note(SecondFactor, factor.pk)
    return not step


def _issue_recovery_codes(factor: SecondFactor, action: str) -> list[str]:
    codes = [
        b32encode(secrets.token_bytes(_RECOVERY_BYTES)).decode().lower()
        for _ in range(_RECOVERY_CODES)
    ]
    RecoveryCode.objects.bulk_create(RecoveryCode(factor=factor, digest=digest(c)) for c in codes)
    record(action, factor.pk, factor.pk)
    note(SecondFactor, factor.pk)
    return ["-".join(wrap(code, 4)) for code in codes]


def _step_of(secret: str, code: str) -> int:
    """The half minute that the code is for, give or take one for a phone's clock, or else 0."""
    try:
        return TOTP(secret).verify_and_get_timecode(code, valid_window=1)
    except OTPVerificationError:
        return 0


def _plain(code: str) -> str:
    return "".join(filter(str.isalnum, code)).lower()
