"""Content stays hidden until the admin gives a reason, which its owner is shown."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from conversations.governance.models import Look
from ragchat.accounts.models import User
from ragchat.audit.log import record

LOOK_MINUTES = 30


_LOOK_LASTS = timedelta(minutes=LOOK_MINUTES)


@transaction.atomic
def start_look(owner: User, admin: User, reason: str) -> None:
    Look.objects.create(owner=owner, admin=admin, reason=reason)
    record("content.opened", admin.pk, owner.pk)


def open_until(owner_id: UUID, admin: User) -> datetime | None:
    looks = Look.objects.filter(owner=owner_id, admin=admin, at__gt=timezone.now() - _LOOK_LASTS)
    started = looks.order_by("at").values_list("at", flat=True).last()
    return started + _LOOK_LASTS if started else None


def claim_reading(owner_id: UUID, admin: User, what: str, **details: int | str) -> bool:
    """Whether the admin may read this person's content. If so, it is logged that they did."""
    if not open_until(owner_id, admin):
        return False
    record("content.read", admin.pk, owner_id, what=what, **details)
    return True
