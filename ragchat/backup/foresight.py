"""What a restore would do, in words, before it does anything."""

import json
from datetime import UTC, datetime
from zipfile import ZipFile

from django.conf import settings
from django.db.models import Model

from conversations.governance.erasure.ledger import erasures_after
from conversations.governance.models import Hold
from conversations.memory.models import Fact
from conversations.models import Attachment, Conversation, Project, Turn
from knowledge.models import Document
from ragchat.accounts.models import User
from ragchat.audit.access import last_gap
from ragchat.audit.ledger import last_current, read_head
from ragchat.backup import schema
from ragchat.backup.archive import Manifest, reading, table_member
from ragchat.backup.folders import ledger_is_current, uploads_fault
from ragchat.backup.uploads import stored_uploads

# The column tells one row from another. A document's file changes when it is replaced.
_COUNTED: dict[str, tuple[type[Model], str]] = {
    "accounts": (User, "id"),
    "conversations": (Conversation, "id"),
    "messages": (Turn, "id"),
    "remembered facts": (Fact, "id"),
    "projects": (Project, "id"),
    "attached files": (Attachment, "id"),
    "documents, or their latest versions": (Document, "file"),
}
_COMES_BACK = "What was erased or taken away after that comes back."


def holds_data() -> bool:
    return any(schema.has_table(model) and model.objects.exists() for model in (User, Document))


def describe_losses(archive: ZipFile, manifest: Manifest) -> list[str]:
    if not holds_data():
        strays = len(stored_uploads() - set(manifest.uploads))
        going = [f"Uploaded files that are here and not in the backup, and would go: {strays}."]
        return ["There is no data in the database here.", *going * bool(strays)]
    lines = ["It would replace the store here. What the backup does not have would go:"]
    for kind, (model, column) in _COUNTED.items():
        here = _values_here(model, column)
        going_now = here - _values_in(archive, manifest, model, column)
        lines += [f"  {kind}: {len(going_now):,} of {len(here):,}"] * bool(here)
    if held := len(_values_here(Hold, "owner_id")):
        lines.append(f"That includes what is newer of people under a legal hold: {held}.")
    if uploads_fault():
        lines.append("Its uploaded files are not where the settings say, and are left alone.")
    if schema.knows(schema.applied_migrations()):
        return [*lines, "A backup of this store is kept for a week."]
    return [*lines, "No backup of it can be kept, as a newer release migrated it: use that first."]


def describe_ledger(manifest: Manifest) -> list[str]:
    head, place = read_head(), settings.LEDGER_DIR
    made_at = datetime.fromisoformat(manifest.made_at)
    if head.ledger_id != manifest.ledger_id:
        anothers = f"The ledger in {place} is not the one that this backup was made with."
        lines = [
            anothers if head.ledger_id else f"There is no ledger in {place}.",
            f"The backup's own was last known to be current at {when(made_at)}. {_COMES_BACK} "
            "If you have that ledger, put it there first.",
        ]
    elif ledger_is_current():
        lines = ["The ledger is current: it has all that the store here wrote."]
    else:
        lines = [
            f"The ledger in {place} may be an old copy. It was last known to be current at "
            f"{_last(made_at)}. {_COMES_BACK} If you have a later one, put it there first."
        ]
    if (gap := last_gap()) and gap > made_at:
        lines.append(
            f"It was started afresh or put back at {when(gap)}, so it may lack what was erased or "
            "taken away before then."
        )
    if "audit.Store" not in manifest.tables:
        lines.append(
            "This backup is from release 0.1.0, whose ledger held only erasures. Holds, revoked "
            "tokens, roles, deactivation, passwords, groups, collection access, consent and "
            "retention that changed under that release cannot be known from it. They are replayed "
            "if the store itself is here, or was upgraded with this ledger. If not, set them again."
        )
    return lines


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _last(backup_made_at: datetime) -> str:
    if moment := last_current():
        return when(moment)
    # The first release did not record it.
    erased_at = max((each.requested_at for each in erasures_after(None)), default=None)
    if erased_at:
        return f"{when(erased_at)}, its last erasure"
    return f"a time that it did not record, perhaps before the backup of {when(backup_made_at)}"


def _values_here(model: type[Model], column: str) -> set[str]:
    values = model._base_manager.order_by().values_list(column, flat=True)
    return set(map(str, values.iterator())) if schema.has_table(model) else set()


def _values_in(archive: ZipFile, manifest: Manifest, model: type[Model], column: str) -> set[str]:
    if (table := manifest.tables.get(model._meta.label)) is None:
        return set()
    with reading(archive.filename), archive.open(table_member(model._meta.label)) as rows:
        place = table.columns.index(column)
        return {json.loads(row)[place] for row in rows}
