"""The append-only log. Each entry's seal covers the one before, under a key derived from the
master key, so whoever can only write to the database cannot alter an entry unnoticed."""

import hmac
import json
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from ragchat.audit.models import AuditEntry, AuditHead
from ragchat.base.keys import derived_key


class BrokenLog(Exception):
    pass


@transaction.atomic
def record(action: str, actor: UUID | None, subject: UUID | None, **details: int | str) -> int:
    """Call it last in the transaction that makes the change: its lock is held until the commit."""
    head, _ = AuditHead.objects.select_for_update().get_or_create(pk=1)
    entry = AuditEntry(
        number=head.number + 1,
        at=timezone.now(),
        action=action,
        actor_id=actor,
        subject_id=subject,
        details=details,
    )
    entry.seal = _seal(entry, head.seal)
    entry.save(force_insert=True)
    AuditHead.objects.update(number=entry.number, seal=entry.seal)
    return entry.number


def verify() -> int:
    """Returns the number of entries, or raises BrokenLog naming the first bad one."""
    # Read first, so that entries written meanwhile are not taken for a fault.
    head = AuditHead.objects.first() or AuditHead()
    count, seal = 0, ""
    for entry in AuditEntry.objects.order_by("number").iterator():
        count += 1
        if entry.number != count:
            raise BrokenLog(f"Entry {count} is missing.")
        if not hmac.compare_digest(entry.seal.encode(), _seal(entry, seal).encode()):
            raise BrokenLog(f"Entry {count} was altered.")
        seal = entry.seal
        if count == head.number and seal != head.seal:
            raise BrokenLog(f"Entry {count + 1} is missing, or the log's head was altered.")
    if count < head.number:
        raise BrokenLog(f"Entry {count + 1} is missing.")
    if count and not AuditHead.objects.filter(number__gte=count).exists():
        raise BrokenLog(f"Entry {count + 1} is missing, or the log's head was altered.")
    return count


def _seal(entry: AuditEntry, previous: str) -> str:
    fields = [
        previous,
        entry.number,
        entry.at.isoformat(timespec="microseconds"),
        entry.action,
        entry.actor_id,
        entry.subject_id,
        entry.details,
    ]
    message = json.dumps(fields, default=str, sort_keys=True).encode()
    return hmac.new(derived_key("audit log"), message, "sha256").hexdigest()
