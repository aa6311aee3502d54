"""A forgotten password: a link by mail, or one from an admin."""

from django.conf import settings
from django.db import transaction

from ragchat.accounts.account_links import make_link, use_link
from ragchat.accounts.mail_server import require_mail
from ragchat.accounts.models import Letter, User
from ragchat.accounts.outbox import post, warn
from ragchat.accounts.users import hash_password, store_password
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.rates import Rate, spend

_REQUESTS = "requests for a reset link"
_FOR_A_MAILBOX = Rate(3, 3600)
_FROM_A_CLIENT = Rate(50, 3600)  # an office shares one


def why_no_reset(user: User) -> str:
    if not user.is_active:
        return "This account is deactivated."
    if not user.has_usable_password() and (settings.OIDC_ISSUER or user.identities.exists()):
        return "This account has no password: it uses single sign-on."
    return ""


def ask_for_reset(address: str, client: str) -> None:
    """Looks at no account, so neither its reply nor its time can show that there is one."""
    require_mail()
    spend(_FROM_A_CLIENT, _REQUESTS, f"client {client}")
    spend(_FOR_A_MAILBOX, _REQUESTS, f"mailbox {address}")
    post(Letter.Kind.RESET, address=address)


@transaction.atomic
def make_reset_link(user: User, admin: User) -> str:
    if why := why_no_reset(user):
        raise Refusal(why)
    secret = make_link(user, Letter.Kind.RESET, admin=admin)
    warn(user, Letter.Kind.ADMIN_LINK)
    record("user.reset_link_made", admin.pk, user.pk)
    return secret


def reset_password(user: User, secret: str, password: str) -> None:
    """It signs nobody in, so whatever else signing in asks for is still asked."""
    hash_password(user, password)
    with transaction.atomic():
        link = use_link(Letter.Kind.RESET, secret)
        warn(link.owner, Letter.Kind.PASSWORD_RESET)
        store_password(user, None)
        record("user.password_reset", link.made_by_id or user.pk, user.pk)
