"""The append-only log. Each entry's seal covers the one before, under a key derived from the
master key, so whoever can only write to the database cannot alter an entry unnoticed."""

from uuid import UUID

from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.utils import timezone

from ragchat.audit.ledger import advance_head, read_head
from ragchat.audit.models import AuditEntry, AuditHead
from ragchat.audit.seals import RESTORED, BrokenLog, current_key, entry_seal, sound_entries
from ragchat.base.keys import fingerprint, master_key


@transaction.atomic
def record(action: str, actor: UUID | None, subject: UUID | None, **details: int | str) -> int:
    """Call it last in the transaction that makes the change: its lock is held until the commit."""
    head = lock_head()
    entry = AuditEntry(action=action, actor_id=actor, subject_id=subject, details=details)
    return _append(entry, head.number + 1, head.seal)


@transaction.atomic
def record_restore(restore_id: UUID, **details: int | str) -> int:
    """Joins the restored log to the ledger's head, and vouches for the entries lost between."""
    head = AuditHead.objects.select_for_update().get(pk=1)
    lost = max(read_head().number - head.number, 0)
    details["entries_lost"] = lost
    entry = AuditEntry(action=RESTORED, subject_id=restore_id, details=details)
    return _append(entry, head.number + lost + 1, head.seal)


def lock_head() -> AuditHead:
    """Holds other writers off until the commit, and refuses a process with a retired master key."""
    head, _ = AuditHead.objects.select_for_update().get_or_create(pk=1)
    if head.key_fingerprint not in ("", fingerprint(master_key())):
        raise ImproperlyConfigured(
            "The master key was changed after this process started. Start it with the new one."
        )
    ledger = read_head()
    if ledger.number and ledger.number >= head.number:
        head.number, head.seal = ledger.number, ledger.seal  # so that a cut stays as a gap
    return head


def verify() -> int:
    """Returns the number of entries, or raises BrokenLog naming the first bad one."""
    while True:
        head = _head()
        try:
            return _verify(head)
        except BrokenLog:
            if _head().purged_number == head.purged_number:  # or retention overtook the walk
                raise


def _verify(head: AuditHead) -> int:
    # Both heads are read first, so that entries written meanwhile are not taken for a fault.
    ledger = read_head()
    count, number = 0, head.purged_number
    for entry in sound_entries(head):
        count, number = count + 1, entry.number
        if number == ledger.number and entry.seal != ledger.seal:
            raise BrokenLog(f"Entry {number} is not the one that the ledger names.")
        if number == head.number and entry.seal != head.seal:
            raise BrokenLog(f"Entry {number + 1} is missing, or the log's head was altered.")
    if number < max(head.number, ledger.number):
        raise BrokenLog(f"Entry {number + 1} is missing.")
    if number > _head().number:
        raise BrokenLog(f"Entry {number + 1} is missing, or the log's head was altered.")
    return count


def _head() -> AuditHead:
    return AuditHead.objects.first() or AuditHead()


def _append(entry: AuditEntry, number: int, previous: str) -> int:
    entry.number, entry.at = number, timezone.now()
    entry.seal = entry_seal(current_key(), entry, previous)
    entry.save()
    AuditHead.objects.update(number=number, seal=entry.seal)

    def copy_head_to_ledger() -> None:
        advance_head(number, entry.seal)

    # The change is committed by then, so a failure is logged and the next entry catches up.
    transaction.on_commit(copy_head_to_ledger, robust=True)
    return number
