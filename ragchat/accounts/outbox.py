"""Mail that is still to be sent. A row says what kind and to whom, and `letters` writes it."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import get_script_prefix, reverse
from django.utils import timezone

from ragchat.accounts.mail_server import mail_server, require_mail
from ragchat.accounts.models import AccountLink, Letter, User
from ragchat.base.jobs import send_on_commit

SEND_MAIL = "conversations.tasks.send_mail"
_KEPT = timedelta(days=7)


def post(kind: Letter.Kind, **fields: object) -> None:
    """The caller has seen that mail is on."""
    Letter.objects.create(kind=kind, **fields)
    send_on_commit(SEND_MAIL)


def tell(people: QuerySet[User], kind: Letter.Kind, path: str) -> None:
    """A notice, for those who want them. It is not audited, as it may show who asked something."""
    if mail_server():
        for person in people.filter(is_active=True, wants_notices=True).exclude(email=""):
            if not waiting_letters().filter(kind=kind, owner=person, path=path).exists():
                post(kind, owner=person, path=path)


def warn(user: User, kind: Letter.Kind) -> None:
    """Of a change to how an account is got into. It goes to the address that `user` has now."""
    if user.email and user.is_active and mail_server():
        post(kind, owner=user, address=user.email, path=path_to("account"))


@transaction.atomic
def send_test(address: str, admin: User) -> None:
    require_mail()
    Letter.objects.filter(kind=Letter.Kind.TEST).delete()
    post(Letter.Kind.TEST, owner=admin, address=address, path=path_to("sign-in"))


def path_to(route: str, *arguments: object) -> str:
    """Without any prefix, which a worker's thread does not know and the site's address has."""
    return reverse(route, args=arguments).removeprefix(get_script_prefix())


def waiting_letters() -> QuerySet[Letter]:
    return Letter.objects.filter(state=Letter.State.WAITING).order_by("pk")


def failed_letters() -> QuerySet[Letter]:
    return Letter.objects.filter(state=Letter.State.FAILED).exclude(kind=Letter.Kind.TEST)


def retry_letters() -> None:
    failed_letters().update(state=Letter.State.WAITING, attempts=0, lease_until=timezone.now())
    send_on_commit(SEND_MAIL)


def forget_old_mail() -> None:
    now = timezone.now()
    AccountLink.objects.filter(expires_at__lt=now).delete()
    # Nobody is still waiting for a link that they asked for a day ago.
    asked_for = Q(kind__in=[Letter.Kind.RESET, Letter.Kind.CONFIRM])
    stale = Q(created_at__lt=now - _KEPT) | asked_for & Q(created_at__lt=now - timedelta(days=1))
    Letter.objects.filter(stale).delete()


def stop_restored_mail() -> None:
    """A backup does not know which of its links were used since, or which mail went."""
    AccountLink.objects.all().delete()
    Letter.objects.filter(invitation=None).delete()
    Letter.objects.update(state=Letter.State.FAILED, problem="A restore stopped it.")
