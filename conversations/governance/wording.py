"""Who agreed to which wording, and when."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from conversations.governance.models import ConsentRecord, Wording
from conversations.memory.models import Consent, MemoryState
from conversations.memory.state import state_of
from knowledge.search.indexing import lock_index
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_text

MAX_WORDING_LENGTH = 5000


def current_wording() -> Wording:
    return Wording.objects.latest("pk")


@transaction.atomic
def publish_wording(text: str, admin: User) -> Wording:
    """Nobody has agreed to it yet, so memory that was in use is paused until its owner chooses."""
    text = clean_text(text).strip()
    if not 0 < len(text) <= MAX_WORDING_LENGTH:
        raise Refusal(f"The wording must have from 1 to {MAX_WORDING_LENGTH:,} characters.")
    if text == current_wording().text:
        raise Refusal("That is the wording in force already.")
    lock_index()  # as an erasure does, before it locks several people's memory
    wording = Wording.objects.create(text=text)
    in_use = MemoryState.objects.filter(consent__in=[Consent.ON, Consent.REVIEW])
    owner_ids = list(in_use.select_for_update().values_list("pk", flat=True))
    paused = in_use.update(consent=Consent.PAUSED, chosen_at=None)
    record("wording.published", admin.pk, None, wording=wording.pk, paused=paused)
    note(MemoryState, *owner_ids)
    return wording


def record_choice(owner_id: UUID, choice: str, hosts: Collection[str] = ()) -> None:
    """The caller holds the memory lock. A host stays agreed to until memory is turned off."""
    wording, now = current_wording(), timezone.now()
    agreed = (
        [] if choice == Consent.OFF else sorted({*hosts, *(state_of(owner_id).recipients or ())})
    )
    MemoryState.objects.filter(pk=owner_id).update(consent=choice, chosen_at=now, recipients=agreed)
    ConsentRecord.objects.create(
        owner_id=owner_id, choice=choice, wording=wording, recipients=sorted(hosts), at=now
    )
    record("consent.set", owner_id, owner_id, memory=choice, wording=wording.pk)
    note(MemoryState, owner_id)
