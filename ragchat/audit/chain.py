"""Walks the log from its oldest entry, checking each against the one before."""

from collections.abc import Iterator

from ragchat.audit.models import AuditEntry, AuditHead
from ragchat.audit.seals import BrokenLog, Keys, anchor_seal, current_key, entry_seal, same

RESTORED = "store.restored"
BATCH = 1000


def sound_entries(head: AuditHead) -> Iterator[AuditEntry]:
    """Raises BrokenLog on reaching the first fault."""
    number, seal, keys = head.purged_number, head.purged_seal, Keys()
    if (number or seal) and not same(head.anchor, anchor_seal(current_key(), head)):
        raise BrokenLog(f"Entry {number} is missing, and retention did not remove it.")
    entries = AuditEntry.objects.order_by("number")
    if stray := entries.filter(number__lte=number).first():
        raise BrokenLog(f"Entry {stray.number} does not belong in the log.")
    while batch := list(entries.filter(number__gt=number)[:BATCH]):
        for entry in batch:
            if entry.number != number + 1 and not _accounts_for_gap(entry, number):
                raise BrokenLog(f"Entry {number + 1} is missing.")
            if not same(entry.seal, entry_seal(keys.of(entry.number), entry, seal)):
                raise BrokenLog(f"Entry {entry.number} was altered.")
            number, seal = entry.number, entry.seal
            yield entry


def _accounts_for_gap(entry: AuditEntry, last: int) -> bool:
    """A restore's entry says how many were written after the backup, and so were lost."""
    if entry.action != RESTORED or not isinstance(entry.details, dict):
        return False
    return entry.details.get("entries_lost") == entry.number - last - 1
