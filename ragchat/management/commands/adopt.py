from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from ragchat import startup
from ragchat.audit.access import note_gap
from ragchat.backup import folders
from ragchat.backup.finishing import catch_up, finish_restores
from ragchat.management.asking import confirm
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Go on after losing the store's own folders, or its latest database. Stop it first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--yes", action="store_true", help="do not ask")

    def handle(self, *args: Any, yes: bool, **options: Any) -> None:
        startup.check_there_is_a_store()
        startup.take_store_as_it_is()
        startup.check_master_key()
        folders.refuse_anothers()
        losses, has_gap = [], folders.ledger_fault()
        if folders.uploads_fault():
            losses.append("The uploaded files are not here. Documents stay, without originals.")
        if has_gap:
            losses.append(
                f"The ledger in {settings.LEDGER_DIR} is missing or old. Restoring an earlier "
                "backup could bring back what was erased, so make a new backup afterwards."
            )
        if lost := folders.entries_lost() or folders.is_restoring():
            losses.append(
                "The database is older than its ledger. What was added since is lost, and what "
                "was erased or taken away since will be so again."
            )
        if losses:
            self.stdout.write("\n".join(losses))
            confirm("Go on with these folders?", yes)
            startup.bring_up_to_date()
        if has_gap:
            note_gap()
        if lost:
            self.stdout.write("\n".join(finish_restores() or catch_up()))
        self.stdout.write("These are the store's own folders.")
