import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management.base import CommandError

from ragchat import startup
from ragchat.accounts.models import User
from ragchat.accounts.users import set_password
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    """Replaces Django's, which would leave no audit entry."""

    help = "Set a user's password, from a prompt or standard input. It ends sessions and tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--keep-tokens", action="store_true", help="do not revoke their API tokens"
        )

    def handle(self, *args: Any, name: str, keep_tokens: bool, **options: Any) -> None:
        startup.open_store()
        user = User.objects.filter(username__iexact=name).first()
        if user is None:
            raise CommandError(f"No user is named {name}.")
        revoked = set_password(user, _read_password(), None, keep_tokens)
        self.stdout.write(
            f"Changed the password of {user.username}. API tokens revoked: {revoked}."
        )


def _read_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("New password: ")
    if password != getpass("The same password again: "):
        raise CommandError("The two passwords differ.")
    return password
