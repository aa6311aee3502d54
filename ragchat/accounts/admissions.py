"""Who gets an account through single sign-on with no invitation."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import DomainNameValidator
from django.db import transaction
from django.utils import timezone

from ragchat.accounts.models import Admission, Applicant, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import NotFound, Refusal

EVERYONE = ""
_REQUESTS_KEPT = timedelta(days=30)


def is_admitted(verified_email: str) -> bool:
    name, _, domain = verified_email.rpartition("@")
    # Some letters of other scripts become plain ones in lower case.
    own = [domain.lower()] if name and domain.isascii() else []
    return Admission.objects.filter(domain__in=[EVERYONE, *own]).exists()


def admit_domain(domain: str, actor: User) -> None:
    domain = domain.strip().removeprefix("@").removesuffix(".")
    try:
        DomainNameValidator(accept_idna=False)(domain)
    except ValidationError:
        raise Refusal("Give the part of an address after the @, such as example.org.") from None
    _admit(domain.lower(), actor)


def admit_everyone(actor: User) -> None:
    _admit(EVERYONE, actor)


@transaction.atomic
def end_admission(admission: Admission, actor: User) -> None:
    Admission.objects.filter(pk=admission.pk).delete()
    record("admission.ended", actor.pk, admission.pk)
    note(Admission, admission.pk)


@transaction.atomic
def refuse(applicant: Applicant, actor: User) -> None:
    if not Applicant.objects.filter(pk=applicant.pk).update(refused=True):
        raise NotFound("This person is no longer waiting.")
    record("applicant.refused", actor.pk, applicant.pk)
    note(Applicant, applicant.pk)


def forget_old_applicants() -> None:
    """A refusal lasts, but without the name and the address."""
    old = Applicant.objects.filter(asked_at__lt=timezone.now() - _REQUESTS_KEPT)
    old.filter(refused=False).delete()
    old.exclude(name="", email="").update(name="", email="")


@transaction.atomic
def _admit(domain: str, actor: User) -> None:
    admission, is_new = Admission.objects.get_or_create(domain=domain)
    if is_new:
        record("admission.made", actor.pk, admission.pk, domain=domain or "everyone")
