from argparse import ArgumentParser
from typing import Any

from conversations.governance.retention import apply_retention, organisation_retention
from ragchat import startup
from ragchat.management.base import CheckedCommand


class Command(CheckedCommand):
    help = "Apply retention now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only say what would go")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        startup.check_there_is_a_store()
        startup.open_store()
        run = apply_retention(None, dry_run)
        heading = "Would erase:" if dry_run else "Erased:"
        self.stdout.write(heading if run.erased else "Nothing is past its retention period.")
        for kind, count in sorted(run.erased.items()):
            self.stdout.write(f"  {kind.replace('_', ' ')}: {count:,}")
        if (policy := organisation_retention()).undoable:
            self.stdout.write(
                f"A shorter period waits until {policy.applies_at:%d %b %Y, %H:%M} UTC."
            )
        if run.people_on_hold:
            self.stdout.write(f"People left out because of a legal hold: {run.people_on_hold}")
