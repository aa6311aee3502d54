"""What follows a restore's commit. Each step can be done twice, and the restore's folder goes
last, so a start that finds one does them again before anything is served."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from conversations.governance import replaced
from conversations.governance.erasure.erasing import replay_erasures
from conversations.governance.erasure.leftovers import scrub
from conversations.transfer.imports.jobs import abandon_imports
from ragchat.accounts.models import Role, User
from ragchat.audit.ledger import advance_head
from ragchat.audit.log import record_restore
from ragchat.audit.models import AuditEntry, Store
from ragchat.audit.seals import RESTORED
from ragchat.backup.foresight import when
from ragchat.backup.replaying import Replayed, replay_access
from ragchat.backup.uploads import swap_uploads
from ragchat.base.locks import unhurried

_PREFIX = "restoring-"


def staging_folder(restore_id: UUID) -> Path:
    return Path(settings.DATA_DIR) / f"{_PREFIX}{restore_id}"


@unhurried()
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
            report.append(f"Restored the backup made at {when(made_at)}.")
            report += _replay(made_at, committed.details.get("backup_ledger", ""))
        shutil.rmtree(staging)
    return report


def catch_up() -> list[str]:
    """For a database that was put back by other means than a restore."""
    store = Store.objects.get()
    with transaction.atomic():
        Store.objects.update(is_restoring=True)
        Session.objects.all().delete()
        record_restore(uuid4())
    return _replay(store.noted_at or timezone.now(), store.ledger_id)


def _replay(made_at: datetime, ledger_id: str) -> list[str]:
    abandon_imports()
    erasures = replay_erasures()
    access = replay_access(made_at, ledger_id)
    scrub()  # SQLite's write-ahead log still has pages of the store that was replaced
    return list(_in_words(erasures, access))


def _in_words(erasures: int, access: Replayed) -> Iterator[str]:
    yield "Replayed from the ledger:"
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
