"""What follows a restore's commit. Each step can be done twice, and the restore's folder goes
last, so a start that finds one does them again before anything is served."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings

from conversations.governance import replaced
from conversations.governance.erasure.erasing import replay_erasures
from conversations.governance.erasure.leftovers import scrub
from conversations.transfer.imports.jobs import abandon_imports
from ragchat.accounts.models import Role, User
from ragchat.audit.ledger import advance_head
from ragchat.audit.models import AuditEntry
from ragchat.audit.seals import RESTORED
from ragchat.backup.foresight import when
from ragchat.backup.replaying import Replayed, replay_access
from ragchat.backup.uploads import swap_uploads

_PREFIX = "restoring-"


def staging_folder(restore_id: UUID) -> Path:
    return Path(settings.DATA_DIR) / f"{_PREFIX}{restore_id}"


def finish_restores() -> list[str]:
    """Returns what it did, in words."""
    report: list[str] = []
    for staging in list(settings.DATA_DIR.glob(f"{_PREFIX}????????-????-????-????-????????????")):
        restore_id = staging.name.removeprefix(_PREFIX)
        if committed := AuditEntry.objects.filter(action=RESTORED, subject_id=restore_id).first():
            made_at = datetime.fromisoformat(committed.details["backup_made_at"])
            advance_head(committed.number, committed.seal)
            swap_uploads(staging)
            replaced.find_copies()
            abandon_imports()
            erasures = replay_erasures()
            access = replay_access(made_at, committed.details.get("backup_ledger", ""))
            scrub()  # SQLite's write-ahead log still has pages of the store that was replaced
            report += _in_words(made_at, erasures, access)
        shutil.rmtree(staging)
    return report


def _in_words(made_at: datetime, erasures: int, access: Replayed) -> Iterator[str]:
    yield f"Restored the backup made at {when(made_at)}. Replayed from the ledger:"
    yield f"  Erasures: {erasures}"
    for heading, rows in access.items():
        names = ", ".join(sorted(filter(None, rows.values())))
        yield f"  {heading}: {len(rows)}" + f" ({names})" * bool(names)
    if not User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        yield "There is no admin. `ragchat serve` prints a link that creates one."
    place = "the object storage" if settings.UPLOAD_STORAGE else settings.MEDIA_ROOT
    for copy in replaced.kept_copies():
        yield f"A replaced store is kept until {when(copy.due)} as {copy.name} in {place}."
    yield "Everyone must sign in again."
