from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from ragchat import startup
from ragchat.backup.saving import back_up
from ragchat.base.keys import master_key_file
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Write the whole store, except the master key and the ledger, to one file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        startup.check_there_is_a_store()
        startup.open_store()
        manifest, lost = back_up(file.resolve())
        rows = sum(table.rows for table in manifest.tables.values())
        key = "RAGCHAT_MASTER_KEY" if settings.MASTER_KEY else master_key_file()
        self.stdout.write(
            f"Backed up to {file}. Rows: {rows}. Uploaded files: {len(manifest.uploads)}.\n"
            "The master key and the ledger are not in it. Keep both, apart from it:\n"
            f"  the master key ({key}), without which it cannot be restored;\n"
            f"  the ledger ({settings.LEDGER_DIR}), which keeps a restore from bringing back what "
            "is erased or taken away."
        )
        if lost:
            self.stderr.write(
                "Warning: files that are missing from the storage, and so from the "
                f"backup: {len(lost)}. Their documents' passages are in it."
            )
