"""What an erasure would do, and afterwards what it did and what a check still found."""

from dataclasses import dataclass

from django.db import connection

from conversations.governance.leftovers import copies_in_files, scrub
from conversations.governance.models import Erasure
from conversations.governance.removal import Redaction, Removal
from conversations.governance.steps import take_steps
from conversations.governance.targets import Kind
from ragchat.accounts.encryption import sealed_start
from ragchat.audit.log import record

_HELD = (
    "A legal hold is in place. This is no longer shown or used, but a sealed copy is kept, and is "
    "erased when the hold ends."
)
_POSTGRESQL = (
    "PostgreSQL keeps deleted rows until it vacuums and reuses their space, and its write-ahead "
    "log until that is recycled."
)
_SQLITE = "The deleted bytes were overwritten, and the write-ahead log was emptied."
_SQLITE_BUSY = (
    "A reader, such as a backup, is still using the write-ahead log. It is emptied soon after."
)
_KEY_GONE = "The key that encrypted everything said from this account is destroyed."
_BACKUPS = "Earlier backups still hold a copy, which is erased again if one is restored."


@dataclass(frozen=True)
class Receipt:
    erased: dict[str, int]
    audit_entry: int | None  # None for a preview
    held: bool = False
    redactions: tuple[Redaction, ...] = ()  # a preview's only
    leftovers: dict[str, int] | None = None
    note: str = ""


def preview_of(erasure: Erasure) -> Receipt:
    removal, held = Removal(), bool(erasure.parts.get("held"))
    take_steps(removal, erasure)
    return Receipt(
        removal.counts(), None, held, tuple(removal.redactions.values()), note=_HELD * held
    )


def receipt_of(erasure: Erasure, removal: Removal, rows_left: int) -> Receipt:
    """The request stays in the database, for the sweep, until the bytes are gone as well."""
    leftovers, is_account = {"rows": rows_left}, erasure.kind == Kind.ACCOUNT
    marks = {sealed_start(erasure.subject_id)} if is_account else removal.marks
    is_scrubbed = scrub()
    if connection.vendor == "sqlite":
        leftovers["bytes"] = copies_in_files(marks)
        if leftovers["bytes"] and is_scrubbed:
            # A page that was split or merged can keep a stale copy of a row in its free space.
            is_scrubbed = scrub(rebuild=True)
            leftovers["bytes"] = copies_in_files(marks)
    if is_scrubbed:
        Erasure.objects.filter(pk=erasure.pk).delete()
    if is_account and is_scrubbed:
        record("erasure.checked", erasure.actor_id, erasure.subject_id, **leftovers)
    held = bool(erasure.parts.get("held"))
    storage = _POSTGRESQL
    if connection.vendor == "sqlite":
        storage = _SQLITE if is_scrubbed else _SQLITE_BUSY
    note = _HELD if held else " ".join([*[_KEY_GONE] * is_account, storage, _BACKUPS])
    return Receipt(erasure.erased, erasure.audit_entry, held, (), leftovers, note)
