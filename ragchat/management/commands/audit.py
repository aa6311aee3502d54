from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from ragchat import startup
from ragchat.audit.log import verify
from ragchat.audit.seals import BrokenLog
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Check that the audit log is whole."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["verify"])

    def handle(self, *args: Any, **options: Any) -> None:
        startup.check_there_is_a_store()
        startup.open_store()
        try:
            self.stdout.write(f"The audit log is whole: {verify()} entries.")
        except BrokenLog as error:
            raise CommandError(error) from None
