"""Keeps who was given some of which document, for the day that one turns out to be a leak."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from knowledge.models import Sighting
from ragchat.accounts.models import User
from ragchat.base.errors import is_disk_full
from ragchat.base.prepared import insert

logger = logging.getLogger(__name__)

KEPT_DAYS = 365
_ONCE_A_DAY = """ON CONFLICT (document_id, owner_id, how) DO UPDATE SET last_on = excluded.last_on
    WHERE knowledge_sighting.last_on <> excluded.last_on"""


def note_sightings(user: User, document_ids: Iterable[UUID], how: Sighting.How) -> None:
    # In one order, so that two of a person's requests cannot deadlock.
    rows = (
        {"document_id": pk, "owner_id": user.pk, "how": how} for pk in sorted(set(document_ids))
    )
    try:
        insert(Sighting, rows, _ONCE_A_DAY)
    except DatabaseError as error:
        if connection.in_atomic_block or not is_disk_full(error):
            raise
        logger.error("The disk is full, so who read a document was not recorded.")


def old_sightings() -> QuerySet[Sighting]:
    return Sighting.objects.filter(last_on__lt=timezone.localdate() - timedelta(days=KEPT_DAYS))
