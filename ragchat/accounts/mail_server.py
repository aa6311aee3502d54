"""The SMTP server: the one in the settings, or else the one that an admin has set."""

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.core.mail.backends.smtp import EmailBackend
from django.db import transaction

from ragchat.accounts.models import Letter, MailServer, User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.keys import master_key, unwrap, wrap

_PURPOSE = "mail password"
_SILENCE_SECONDS = 20


def mail_server() -> MailServer | None:
    return MailServer(**settings.SMTP) if settings.SMTP else MailServer.objects.first()


def require_mail() -> None:
    if not mail_server():
        raise Refusal("Email is off. An admin can turn it on, on the admin's Email page.")


def backend_for(server: MailServer) -> EmailBackend:
    return EmailBackend(
        host=server.host,
        port=server.port or MailServer.PORTS[server.security],
        username=server.username,
        password=settings.SMTP_PASSWORD if settings.SMTP else password_of(server),
        use_tls=server.security == MailServer.Security.STARTTLS,
        use_ssl=server.security == MailServer.Security.TLS,
        timeout=_SILENCE_SECONDS,
    )


def password_of(server: MailServer) -> str:
    wrapped = bytes(server.wrapped_password)
    try:
        return unwrap(master_key(), _PURPOSE, wrapped).decode() if wrapped else ""
    except (InvalidTag, ValueError):
        raise Refusal("The mail server's stored password cannot be read. Type it again.") from None


@transaction.atomic
def set_mail_server(server: MailServer, password: str, admin: User) -> None:
    server.pk, server.wrapped_password = 1, _wrapped(master_key(), password)
    server.save()
    Letter.objects.filter(kind=Letter.Kind.TEST).delete()  # it says nothing of this server
    record("mail.turned_on", admin.pk, None, host=server.host, links=server.site_url)
    note(MailServer, 1)


@transaction.atomic
def turn_mail_off(admin: User) -> None:
    if MailServer.objects.all().delete()[0]:
        Letter.objects.filter(invitation=None).delete()
        record("mail.turned_off", admin.pk, None)
        note(MailServer, 1)


def rewrap_mail_password(new_master: str) -> None:
    for server in MailServer.objects.all():
        try:
            server.wrapped_password = _wrapped(new_master, password_of(server))
        except Refusal:  # it was of no use under the old key either
            continue
        server.save()


def _wrapped(master: str, password: str) -> bytes:
    return wrap(master, _PURPOSE, password.encode()) if password else b""
