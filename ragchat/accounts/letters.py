"""Writes and sends what waits in the outbox.

A link's secret is made as its mail is sent, so none lies in the database. A letter is fixed words,
a link and the organisation's own name, logo and welcome: never anything that someone said.
"""

import logging
import smtplib
import ssl
from datetime import timedelta
from email.mime.image import MIMEImage
from email.utils import formataddr, make_msgid

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.utils import timezone

from ragchat.accounts.account_links import make_link
from ragchat.accounts.invitations import renew_secret
from ragchat.accounts.mail_server import backend_for, mail_server
from ragchat.accounts.models import Letter, MailServer, User
from ragchat.accounts.organisation import current_organisation
from ragchat.accounts.outbox import path_to, waiting_letters
from ragchat.accounts.resets import why_no_reset
from ragchat.base.errors import Refusal
from ragchat.base.jobs import MAX_ATTEMPTS, Claim, claim_next
from ragchat.base.text import clean_line
from ragchat.base.threads import release_connection

logger = logging.getLogger(__name__)

Kind, State = Letter.Kind, Letter.State

_WAITS = (timedelta(minutes=1), timedelta(minutes=15))  # the second outlasts greylisting
_NOTICES = (Kind.EXPORTED, Kind.HANDLED, Kind.SYNC_FAILED)
_IF_UNEXPECTED = "If you did not expect this, tell an admin at once."
# For each kind: what it says, and the words on its link. Its subject is the kind's label.
_WORDS: dict[str, tuple[str, str]] = {
    Kind.INVITATION: (
        "You are invited to ask questions of the organisation's documents. The link creates one "
        "account, and works for 7 days.",
        "Create your account",
    ),
    Kind.RESET: (
        "Someone asked to reset your password. The link works once, for an hour. If it was not "
        "you, ignore this: nothing has changed.",
        "Choose a new password",
    ),
    Kind.CONFIRM: (
        "Someone asked to use this address for their account. The link works once, for an hour. "
        "If it was not you, ignore this.",
        "Confirm this address",
    ),
    Kind.PASSWORD_RESET: (
        f"Your password was reset with a one-time link. {_IF_UNEXPECTED}",
        "Open your account",
    ),
    Kind.ADMIN_LINK: (
        f"An admin made a link with which your password can be reset. {_IF_UNEXPECTED}",
        "Open your account",
    ),
    Kind.ADDRESS_CHANGED: (
        f"Your account no longer uses this address. {_IF_UNEXPECTED}",
        "Open your account",
    ),
    Kind.EXPORTED: (
        "An export of your data was made, and went straight to the browser or program that asked "
        "for it. The server keeps no copy. Your Privacy page shows whether an admin made it, and "
        "lets you download one of your own.",
        "Open your Privacy page",
    ),
    Kind.HANDLED: (
        "The team has dealt with something that you sent to them.",
        "Open the conversation",
    ),
    Kind.SYNC_FAILED: (
        "A source could not be brought up to date. You will not be told again until it has worked.",
        "See what went wrong",
    ),
    Kind.TEST: ("Email works. Check that the link leads to your site.", "Open the site"),
}


def send_next() -> None:
    # Somebody is waiting for a reset link, and a file's invitations can take minutes.
    claim = claim_next(waiting_letters().filter(invitation=None)) or claim_next(waiting_letters())
    if not claim:
        return
    try:
        with claim.renewing():
            _send(claim)
    except (OSError, Refusal) as error:
        _fail(claim, error)
    except Exception as error:
        logger.exception("Mail could not be written or sent.")
        _fail(claim, error)
    else:
        if claim.job.kind == Kind.TEST:
            claim.release(state=State.SENT)
        else:
            claim.row.delete()


def _send(claim: Claim[Letter]) -> None:
    letter = claim.job
    if letter.attempts > MAX_ATTEMPTS:
        raise Refusal(f"Sending was interrupted {MAX_ATTEMPTS} times.")
    if not (server := mail_server()):
        raise Refusal("Email is off.")
    if letter.kind == Kind.RESET:
        letter.owner = User.objects.filter(email=letter.address).first()
        claim.row.update(owner=letter.owner)
    if addressed := _address_and_path(letter):
        message = _write(letter, server, *addressed)
        release_connection()
        message.send()


def _address_and_path(letter: Letter) -> tuple[str, str] | None:
    """None if there is nobody to send it to, or no longer a reason."""
    if letter.invitation:
        secret = renew_secret(letter.invitation)
        return (letter.invitation.email, path_to("join", secret)) if secret else None
    owner = letter.owner
    if not owner or not owner.is_active or (letter.kind == Kind.RESET and why_no_reset(owner)):
        return None
    if letter.kind in (Kind.RESET, Kind.CONFIRM):
        route = "reset-password" if letter.kind == Kind.RESET else "confirm-email"
        return letter.address, path_to(route, make_link(owner, letter.kind, letter.address))
    if letter.kind in _NOTICES:
        return (owner.email, letter.path) if owner.email and owner.wants_notices else None
    return letter.address, letter.path


def _write(letter: Letter, server: MailServer, address: str, path: str) -> EmailMultiAlternatives:
    organisation, site = current_organisation(), settings.PUBLIC_URL or server.site_url
    name = organisation.title.replace("=?", "= ?")  # or a header would decode what follows
    says, action = _WORDS[letter.kind]
    context = {
        "organisation": organisation,
        "heading": letter.get_kind_display(),
        "welcome": organisation.welcome if letter.invitation else "",
        "says": says,
        "username": letter.owner.username if letter.owner and letter.kind == Kind.RESET else "",
        "action": action,
        "link": f"{site}/{path}",
        "turn_off": f"{site}/{path_to('account')}" if letter.kind in _NOTICES else "",
    }
    message = EmailMultiAlternatives(
        f"{letter.get_kind_display()} · {name}",
        render_to_string("mail/letter.txt", context),
        server.sender,
        [address],
        connection=backend_for(server),
        headers={
            "From": formataddr((name, server.sender)),
            "Message-ID": make_msgid(domain=server.sender.rpartition("@")[2]),
            # An out-of-office reply would tell whoever reads the sender's mail who was written to.
            "Auto-Submitted": "auto-generated",
            "X-Auto-Response-Suppress": "All",
        },
    )
    message.attach_alternative(render_to_string("mail/letter.html", context), "text/html")
    if organisation.has_logo:
        logo = MIMEImage(bytes(organisation.logo), "png")
        logo["Content-ID"], logo["Content-Disposition"] = "<logo>", "inline"
        message.mixed_subtype = "related"  # type: ignore[attr-defined]
        message.attach(logo)
    return message


def _fail(claim: Claim[Letter], error: Exception) -> None:
    letter, problem = claim.job, _problem(error)
    if letter.kind == Kind.TEST:
        details = "" if isinstance(error, Refusal) else clean_line(str(error))[:300]
        claim.release(state=State.FAILED, problem=f"{problem} {details}")
    elif letter.attempts >= MAX_ATTEMPTS:
        claim.release(state=State.FAILED, problem=problem)
    else:
        claim.release(lease_until=timezone.now() + _WAITS[letter.attempts - 1], problem=problem)


def _problem(error: Exception) -> str:
    """Never the server's own words, which name the recipient, and so who sent a question."""
    match error:
        case Refusal():
            return error.detail
        case smtplib.SMTPAuthenticationError():
            return "The mail server refused the username and password."
        case smtplib.SMTPSenderRefused():
            return "The mail server refused the sender's address, or wants a password."
        case smtplib.SMTPRecipientsRefused():
            return "The mail server refused the recipient's address."
        case smtplib.SMTPResponseException():
            return f"The mail server refused it, with code {error.smtp_code}."
        case smtplib.SMTPNotSupportedError():
            return "The mail server does not offer that encryption, or signing in."
        case ssl.SSLError():
            return "No trusted, encrypted connection could be made to the mail server."
        case OSError():
            return "The mail server could not be reached, or stopped answering."
    return "It could not be written or sent. See the server's log."
