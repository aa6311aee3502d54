from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from conversations.doors.terminal import TerminalChat
from ragchat import startup
from ragchat.accounts.models import Role, User
from ragchat.accounts.users import add_user, new_user
from ragchat.management.base import CheckedCommand

_DEFAULT_USER = "terminal"


class Command(CheckedCommand):
    help = "Chat in the terminal."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--user", metavar="NAME", help=f"who is asking; by default a member, {_DEFAULT_USER}"
        )

    def handle(self, *args: Any, user: str | None, **options: Any) -> None:
        startup.open_store()
        asker = _named(user) if user else _default_user()
        startup.load_answering()
        TerminalChat(asker).run()


def _named(name: str) -> User:
    user = User.objects.filter(username__iexact=name, is_active=True).first()
    if user is None:
        raise CommandError(f"No active user is named {name}. Add one with `ragchat adduser`.")
    return user


def _default_user() -> User:
    if not User.objects.filter(username__iexact=_DEFAULT_USER).exists():
        return add_user(new_user(_DEFAULT_USER), Role.MEMBER)
    user = _named(_DEFAULT_USER)
    if user.has_usable_password():
        raise CommandError(f"{_DEFAULT_USER} is someone's own account. Choose one with --user.")
    return user
