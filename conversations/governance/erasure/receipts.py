"""What an erasure would do, and afterwards what it did and what a check still found."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import IntegrityError, connection
from django.utils import timezone

from conversations.governance.erasure.accounts import rows_of
from conversations.governance.erasure.kinds import remove_rows
from conversations.governance.erasure.leftovers import copies_in_files, is_quick_to_rebuild, scrub
from conversations.governance.erasure.removal import Redaction, Removal
from conversations.governance.erasure.targets import Kind
from conversations.governance.models import Erasure, ErasureCheck
from conversations.governance.replaced import copies_for_receipt
from knowledge.ingestion.files import loose_files_of
from knowledge.ingestion.versions import may_keep_versions_unseen
from ragchat.accounts.encryption import sealed_start
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.audit.models import AuditEntry

# Kept receipts name these by their codes.
_REMARKS = {
    "held": (
        "A legal hold is in place. This is no longer shown or used, but a sealed copy is kept, "
        "and is erased when the hold ends."
    ),
    "postgresql": (
        "PostgreSQL keeps deleted rows until it vacuums and reuses their space, and its write-"
        "ahead log until that is recycled."
    ),
    "sqlite": "The deleted bytes were overwritten, and the write-ahead log was emptied.",
    "sqlite_busy": (
        "A reader, such as a backup, is still using the write-ahead log. It is emptied soon after."
    ),
    "sqlite_large": (
        "The deleted rows were overwritten. A stale copy can remain in unused space until the "
        "database file is rebuilt, within a day."
    ),
    "files_left": (
        "The file storage still holds the file, or earlier versions of it: it was not available, "
        "or refused to list or delete them. It is asked again until they are gone."
    ),
    "versions_unseen": (
        "If the file storage keeps versions or deleted files, it still holds this one."
    ),
    "key_gone": "The key that encrypted everything said from this account is destroyed.",
    "backups": "Earlier backups still hold a copy, which is erased again if one is restored.",
}
_BETWEEN_REBUILDS = timedelta(days=1)


@dataclass(frozen=True)
class Receipt:
    erased: dict[str, int]
    audit_entry: int | None  # None for a preview, and for a question that is taken back
    held: bool = False
    redactions: tuple[Redaction, ...] = ()  # a preview's only
    leftovers: dict[str, int] | None = None
    note: str = ""

    @property
    def is_clean(self) -> bool:
        return self.leftovers is not None and not any(self.leftovers.values())


def preview_of(erasure: Erasure) -> Receipt:
    removal, held = Removal(), bool(erasure.parts.get("held"))
    remove_rows(removal, erasure)
    note = _REMARKS["held"] * held
    return Receipt(
        removal.counts(),
        None,
        held,
        tuple(removal.redactions.values()),
        note=note,
    )


def receipt_of(erasure: Erasure, removal: Removal, rows_left: int) -> Receipt:
    """The request stays in the database, for the sweep, until the bytes are gone as well."""
    leftovers, is_account = {"rows": rows_left}, erasure.kind == Kind.ACCOUNT
    marks = {sealed_start(erasure.subject_id)} if is_account else removal.marks
    is_scrubbed, is_put_off = scrub(), False
    if connection.vendor == "sqlite":
        leftovers["bytes"] = copies_in_files(marks)
        # A page that was split or merged can keep a stale copy of a row in its free space. The
        # check cannot see a name or a document's words, which are not sealed.
        is_whole = removal.has_all_marks and erasure.kind not in (Kind.ACCOUNT, Kind.DOCUMENT)
        if is_scrubbed and (leftovers["bytes"] or not is_whole):
            is_put_off = not (is_quick_to_rebuild() or (is_account and leftovers["bytes"]))
            if not is_put_off:
                is_scrubbed = scrub(rebuild=True)
                leftovers["bytes"] = copies_in_files(marks)
    if is_put_off:
        _put_off(erasure)
    elif is_scrubbed:
        Erasure.objects.filter(pk=erasure.pk).delete()
    if is_account and is_scrubbed:
        record("erasure.checked", erasure.actor_id, erasure.subject_id, **leftovers)
    held = bool(erasure.parts.get("held"))
    storage = "postgresql"
    if connection.vendor == "sqlite":
        storage = "sqlite_large" if is_put_off else "sqlite" if is_scrubbed else "sqlite_busy"
    remarks = ["held"] if held else [*["key_gone"] * is_account, storage, "backups"]
    if erasure.kind == Kind.DOCUMENT and (files := loose_files_of(erasure.subject_id).count()):
        leftovers["files"], remarks = files, ["files_left", *remarks]
    elif erasure.kind == Kind.DOCUMENT and may_keep_versions_unseen():
        remarks = ["versions_unseen", *remarks]
    _keep(erasure, leftovers, remarks)
    return Receipt(
        erasure.erased, erasure.audit_entry or None, held, (), leftovers, note_from(remarks)
    )


def _keep(erasure: Erasure, leftovers: dict[str, int], remarks: list[str]) -> None:
    """A question that is taken back has no entry, and so leaves nothing that names its sender."""
    if entry := AuditEntry.objects.filter(number=erasure.audit_entry or 0).first():
        owner = User.objects.filter(pk=erasure.owner_id).first() if erasure.owner_id else None
        found = {"owner": owner, "leftovers": leftovers, "remarks": remarks}
        with suppress(IntegrityError):  # its owner or its entry has gone this very moment
            ErasureCheck.objects.update_or_create(entry=entry, defaults=found)


def note_from(remarks: list[str]) -> str:
    copies = copies_for_receipt() if "backups" in remarks else []
    return " ".join([*(_REMARKS[code] for code in remarks), *copies])


def clear_bytes_of(erasure: Erasure) -> None:
    """For the sweep, once the rows are gone. One rebuild serves every erasure that waits for it."""
    if erasure.parts.get("put_off"):
        waiting = Erasure.objects.filter(parts__put_off=True)
        latest = waiting.latest("requested_at").requested_at
        if scrub() and scrub(rebuild=True):
            waiting.filter(requested_at__lte=latest).delete()
    else:
        unknown = Removal()
        unknown.has_all_marks = False
        is_account = erasure.kind == Kind.ACCOUNT
        receipt_of(erasure, unknown, rows_of(erasure.subject_id) if is_account else 0)


def _put_off(erasure: Erasure) -> None:
    due = timezone.now() + _BETWEEN_REBUILDS
    Erasure.objects.filter(pk=erasure.pk).update(parts={"put_off": True}, lease_until=due)
