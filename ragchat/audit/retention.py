"""Removes the oldest entries, and seals the place where the log now starts."""

import logging
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import islice
from uuid import UUID

from django.db import transaction

from ragchat.audit.log import lock_head
from ragchat.audit.models import AuditEntry, AuditHead
from ragchat.audit.seals import BATCH, BrokenLog, anchor_seal, current_key, sound_entries

logger = logging.getLogger(__name__)


def purge_entries(before: datetime, spare: Collection[UUID], dry_run: bool = False) -> int:
    """Returns how many went, or would go. It stops at the first entry by or about anyone in
    `spare`, and at a fault in the log, which would otherwise be covered up."""
    people = {str(person) for person in spare}
    if dry_run:
        return sum(1 for _ in _expired(AuditHead.objects.first() or AuditHead(), before, people))
    total = 0
    while True:
        total += (removed := _purge_batch(before, people))
        if removed < BATCH:
            return total


@transaction.atomic
def _purge_batch(before: datetime, people: set[str]) -> int:
    head = lock_head()
    batch = list(islice(_expired(head, before, people), BATCH))
    if batch:
        head.purged_number, head.purged_seal = batch[-1].number, batch[-1].seal
        head.anchor = anchor_seal(current_key(), head)
        head.save(update_fields=["purged_number", "purged_seal", "anchor"])
        AuditEntry.objects.filter(number__lte=head.purged_number).delete()
    return len(batch)


def _expired(head: AuditHead, before: datetime, people: set[str]) -> Iterator[AuditEntry]:
    try:
        for entry in sound_entries(head):
            named = map(str, [entry.actor_id, entry.subject_id, *entry.details.values()])
            if entry.at >= before or not people.isdisjoint(named):
                return
            yield entry
    except BrokenLog as fault:
        logger.warning("Retention stopped at a fault in the audit log. %s", fault)
