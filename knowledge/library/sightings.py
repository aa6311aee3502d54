"""Keeps who was given some of which document, for the day that one turns out to be a leak."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from knowledge.models import Sighting
from ragchat.accounts.models import User

KEPT_DAYS = 365


def note_sightings(user: User, document_ids: Iterable[UUID], how: Sighting.How) -> None:
    # In one order, so that two of a person's requests cannot deadlock.
    rows = [Sighting(document_id=pk, owner_id=user.pk, how=how) for pk in sorted(set(document_ids))]
    Sighting.objects.bulk_create(
        rows,
        update_conflicts=True,
        update_fields=["last_on"],
        unique_fields=["document_id", "owner", "how"],
    )


def old_sightings() -> QuerySet[Sighting]:
    return Sighting.objects.filter(last_on__lt=timezone.localdate() - timedelta(days=KEPT_DAYS))
