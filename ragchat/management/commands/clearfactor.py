from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from ragchat import startup
from ragchat.accounts import second_factors
from ragchat.accounts.models import User
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Clear a user's lost second factor and recovery codes. It signs their browsers out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        startup.open_store()
        user = User.objects.filter(username__iexact=name).first()
        if user is None:
            raise CommandError(f"No user is named {name}.")
        second_factors.clear(user, None)
        self.stdout.write(f"Cleared the second factor of {user.username}.")
