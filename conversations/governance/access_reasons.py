"""Content stays hidden until the admin gives a reason, which opens only what it was given for.

Its owner is shown both.
"""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.governance.models import Look
from conversations.memory.models import Fact
from conversations.models import Conversation, Rating
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import NotFound

What = Look.What
LOOK_MINUTES = 30
_TABLES: dict[str, type[Conversation | Fact | Rating]] = {
    What.CONVERSATION: Conversation,
    What.FACTS: Fact,
    What.RATING: Rating,
}
_ALSO_OPENED_BY = {
    What.CONVERSATIONS: [What.CONTENT],
    What.MEMORY: [What.CONTENT],
    What.CONVERSATION: [What.CONTENT, What.CONVERSATIONS],
    What.FACTS: [What.CONTENT, What.MEMORY],
}


@transaction.atomic
def start_look(
    owner: User, admin: User, reason: str, what: str, ids: Collection[UUID] = ()
) -> None:
    """Of `ids`, it opens those that are this person's."""
    theirs = []
    if what in _TABLES:
        rows = _TABLES[what].objects.filter(owner=owner, pk__in=ids)
        theirs = [str(pk) for pk in rows.values_list("pk", flat=True)]
        if not theirs or (len(theirs) > 1 and what != What.FACTS):
            raise NotFound("What you asked to read does not exist, or has been erased.")
    Look.objects.create(owner=owner, admin=admin, reason=reason, what=what, ids=theirs)
    record("content.opened", admin.pk, owner.pk, what=what)


def claim_reading(owner_id: UUID, admin: User, what: What) -> bool:
    """Whether the admin may read all of this kind. If so, it is logged that they did."""
    if is_open := _looks(owner_id, admin, what).exists():
        record("content.read", admin.pk, owner_id, what=what)
    return is_open


def claim_rows(owner_id: UUID, admin: User, what: What, ids: Collection[UUID]) -> set[UUID]:
    """Those of these rows that the admin may read. It is logged that they did."""
    looks = list(_looks(owner_id, admin, what))
    opened = set(ids)
    if all(look.what == what for look in looks):
        opened &= {UUID(pk) for look in looks for pk in look.ids}
    if opened:
        which = len(opened) if what == What.FACTS else str(*opened)
        record("content.read", admin.pk, owner_id, what=what, **{what.value: which})
    return opened


def _looks(owner_id: UUID, admin: User, what: What) -> QuerySet[Look]:
    since = timezone.now() - timedelta(minutes=LOOK_MINUTES)
    kinds = [what, *_ALSO_OPENED_BY.get(what, [])]
    return Look.objects.filter(owner=owner_id, admin=admin, what__in=kinds, at__gt=since)
