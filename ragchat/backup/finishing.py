"""What follows a restore's commit. Each step can be done twice, and the restore's folder goes
last, so a start that finds one does them again before anything is served."""

import shutil
from pathlib import Path
from uuid import UUID

from django.conf import settings

from conversations.governance.erasure.erasing import replay_erasures
from conversations.governance.erasure.leftovers import scrub
from conversations.transfer.imports.jobs import abandon_imports
from ragchat.audit.ledger import advance_head
from ragchat.audit.models import AuditEntry
from ragchat.audit.seals import RESTORED
from ragchat.backup.uploads import swap_uploads

_PREFIX = "restoring-"


def staging_folder(restore_id: UUID) -> Path:
    return Path(settings.DATA_DIR) / f"{_PREFIX}{restore_id}"


def finish_restores() -> int:
    """Returns the number of erasures that were replayed."""
    replayed = 0
    for staging in list(settings.DATA_DIR.glob(f"{_PREFIX}????????-????-????-????-????????????")):
        restore_id = staging.name.removeprefix(_PREFIX)
        if committed := AuditEntry.objects.filter(action=RESTORED, subject_id=restore_id).first():
            advance_head(committed.number, committed.seal)
            swap_uploads(staging)
            abandon_imports()
            replayed += replay_erasures()
            scrub()  # SQLite's write-ahead log still has pages of the store that was replaced
        shutil.rmtree(staging)
    return replayed
