from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from ragchat import startup
from ragchat.backup import folders
from ragchat.backup.archive import open_backup
from ragchat.backup.finishing import finish_restores
from ragchat.backup.foresight import describe_ledger, describe_losses, when
from ragchat.backup.restoring import check_restorable, load_backup
from ragchat.base.keys import master_key, read_key_file
from ragchat.management.asking import confirm
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Replace the store with a backup, less what was taken away since. Stop it first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--yes", action="store_true", help="do not ask")
        parser.add_argument(
            "--old-key",
            type=Path,
            metavar="FILE",
            help="holds the backup's master key, if the key was changed since",
        )

    def handle(
        self, *args: Any, file: Path, yes: bool, old_key: Path | None, **options: Any
    ) -> None:
        with open_backup(file) as (archive, manifest):
            startup.take_store_as_it_is()
            backup_key = read_key_file(old_key) if old_key else master_key()
            check_restorable(manifest, backup_key)
            folders.refuse_anothers(manifest.ledger_id)
            made_at = when(datetime.fromisoformat(manifest.made_at))
            self.stdout.write(f"This backup was made at {made_at}.")
            self.stdout.write("\n".join(describe_losses(archive, manifest)))
            self.stdout.write("\n".join(describe_ledger(manifest)))
            confirm("Restore it?", yes)
            startup.prepare_to_be_replaced(manifest.ledger_id)
            load_backup(archive, manifest, backup_key)
        self.stdout.write("\n".join(finish_restores()))
