import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from django.db import transaction

from ragchat import startup
from ragchat.accounts.models import Role
from ragchat.accounts.tokens import issue_token
from ragchat.accounts.users import add_user, new_user
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Create a user, without prompting."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", choices=Role.values, default=Role.MEMBER)
        parser.add_argument("--token", action="store_true", help="print an API token last")
        parser.add_argument("--token-days", type=int, help="let that token expire")
        parser.add_argument(
            "--password-stdin", action="store_true", help="read a password from standard input"
        )

    def handle(
        self, *args: Any, name: str, role: str, token: bool, password_stdin: bool, **options: Any
    ) -> None:
        if options["token_days"] is not None and not token:
            raise CommandError("--token-days needs --token.")
        startup.open_store()
        password = sys.stdin.readline().rstrip("\r\n") if password_stdin else None
        user = new_user(name, password)
        with transaction.atomic():
            add_user(user, role)
            secret = issue_token(user, "Command line", options["token_days"]) if token else ""
        self.stdout.write(f"Created {user.username}, with the role {role}.")
        if token:
            self.stdout.write(secret)
