from typing import Any

from django.core.management.commands import migrate

from ragchat import startup
from ragchat.backup.folders import holds_store
from ragchat.base.locks import unhurried


class Command(migrate.Command):
    """Django's, after the checks that every start makes before it migrates."""

    def handle(self, *args: Any, **options: Any) -> None:
        if holds_store():
            startup.check_key_and_folders()
        with unhurried():
            super().handle(*args, **options)
