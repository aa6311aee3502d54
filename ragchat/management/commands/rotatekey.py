from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from ragchat import startup
from ragchat.audit.seals import BrokenLog
from ragchat.backup.rotation import retired_key_file, rotate
from ragchat.base.keys import master_key, master_key_file, new_master_key, read_key_file
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Change the master key. Stop the store first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--new-key",
            type=Path,
            metavar="FILE",
            help="holds the new key; needed if RAGCHAT_MASTER_KEY is set",
        )

    def handle(self, *args: Any, new_key: Path | None, **options: Any) -> None:
        if settings.MASTER_KEY and not new_key:
            # A key that was only printed could be lost, and the store with it.
            raise CommandError(
                "The key comes from RAGCHAT_MASTER_KEY, so make the new one yourself: "
                "`openssl rand -hex 32 > new.key`, then `ragchat rotatekey --new-key new.key`."
            )
        key = read_key_file(new_key) if new_key else new_master_key()
        startup.open_store(alone=True)
        old_key = master_key()
        try:
            rotate(key)
        except BrokenLog as fault:
            raise CommandError(f"The master key was not changed. {fault}") from None
        if settings.MASTER_KEY:
            step = "Set RAGCHAT_MASTER_KEY to the new one everywhere. Keep the old one"
        else:
            step = (
                f"The new one is in {master_key_file()}: keep a copy. "
                f"Move {retired_key_file(old_key)} somewhere safe, and keep it"
            )
        self.stdout.write(
            f"The master key is changed. {step} for as long as the backups made so far, "
            "which need it. Everyone must sign in again."
        )
