from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from ragchat import startup
from ragchat.audit.ledger import read_head
from ragchat.backup.archive import Manifest, open_backup
from ragchat.backup.finishing import finish_restores
from ragchat.backup.restoring import check_restorable, load_backup
from ragchat.base.keys import master_key, read_key_file


class Command(BaseCommand):
    help = "Replace the store with a backup, then repeat the erasures made since. Stop it first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--old-key",
            type=Path,
            metavar="FILE",
            help="holds the backup's master key, if the key was changed since",
        )

    def handle(self, *args: Any, file: Path, old_key: Path | None, **options: Any) -> None:
        with open_backup(file) as (archive, manifest):
            startup.take_store_for_restore()
            backup_key = read_key_file(old_key) if old_key else master_key()
            check_restorable(manifest, backup_key)
            self._check_ledger(manifest)
            load_backup(archive, manifest, backup_key)
        replayed = finish_restores()
        self.stdout.write(
            f"Restored the backup made at {manifest.made_at[:19].replace('T', ' ')} UTC. "
            f"Erasures replayed from the ledger: {replayed}. Everyone must sign in again."
        )

    def _check_ledger(self, manifest: Manifest) -> None:
        found = read_head().ledger_id
        if found != manifest.ledger_id:
            fault = "no ledger from the time of this backup" if found else "no ledger"
            self.stderr.write(
                f"Warning: there is {fault} in {settings.LEDGER_DIR}, so whatever was erased "
                "since the backup may come back. If you have the ledger, put it there and "
                "restore again."
            )
