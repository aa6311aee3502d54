"""A person's choice about memory."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q, QuerySet

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import AllMemory
from conversations.governance.wording import current_wording, record_choice
from conversations.memory.models import Consent, Learning, MemoryState
from conversations.memory.state import (
    EMBED_AGAIN,
    allow_learning,
    lock_memory,
    request_work,
    unread_states,
)
from conversations.models import Turn
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict
from ragchat.base.jobs import send_on_commit
from ragchat.inference.providers import reading_model
from ragchat.inference.recipients import recipient_hosts


def set_consent(
    user: User, consent: str, wording_id: int | None = None, shown: Collection[str] | None = None
) -> None:
    """`wording_id` and `shown` are the wording and the hosts that the person was shown."""
    with transaction.atomic():
        before = lock_memory(user.pk).consent
        agrees = consent in (Consent.REVIEW, Consent.ON)
        if agrees and wording_id not in (None, current_wording().pk):
            raise Conflict("The wording has changed. Reload the page, and read it first.")
        hosts = recipient_hosts() if agrees else set()
        if shown is not None and not hosts.issubset(shown):
            raise Conflict("Memories now go to another server. Reload the page, and see which.")
        if agrees:
            send_on_commit(EMBED_AGAIN)
            _work_on(Turn.objects.filter(owner=user, learning__state__in=unread_states()))
        if consent != Consent.OFF or before == Consent.OFF:
            record_choice(user.pk, consent, hosts)
            return
    erase(AllMemory(user, withdrawn=True), user)


def unlearned_turns(state: MemoryState) -> QuerySet[Turn]:
    """Those said while memory was off or paused, or more guarded than it is now."""
    unlearned = Q(learning=None)
    if state.consent == Consent.ON:
        unlearned |= Q(learning__consent=Consent.REVIEW) & ~Q(
            learning__state__in=["forgotten", "private"]
        )
    turns = Turn.objects.filter(unlearned, owner=state.pk, conversation__temporary=False)
    turns = turns.filter(conversation__kept_out_of_memory=False)
    return turns.exclude(status=Turn.Status.STREAMING)


def count_unlearned_conversations(state: MemoryState) -> int:
    return unlearned_turns(state).values("conversation").distinct().count()


@transaction.atomic
def learn_from_earlier(user: User) -> int:
    """Returns the number of conversations that will be read."""
    state = lock_memory(user.pk)
    if not state.is_active:
        raise Conflict(f"Memory is {state.in_force}. Turn it on first.")
    turns = unlearned_turns(state)
    conversations = _work_on(turns)
    turn_ids = list(turns.values_list("pk", flat=True))
    Learning.objects.filter(turn__in=turns).delete()
    allow_learning(state, turn_ids)
    record("consent.extended", user.pk, user.pk, conversations=conversations)
    return conversations


@transaction.atomic
def read_again(user: User) -> int:
    """Has the model read what it or the rules have read before. Their facts stay."""
    state = lock_memory(user.pk)
    if not state.is_active:
        raise Conflict(f"Memory is {state.in_force}. Turn it on first.")
    if reading_model() is None:
        raise Conflict("Reading conversations again needs a chat model.")
    read = Learning.objects.filter(owner=user, turn__role=Turn.Role.USER)
    read = read.filter(state__in=[Learning.State.READ, Learning.State.STOOD_IN])
    read.update(state=Learning.State.DONE)
    return _work_on(user.turns.filter(learning__state__in=unread_states()))


def _work_on(turns: QuerySet[Turn]) -> int:
    conversation_ids = list(turns.values_list("conversation", flat=True).distinct())
    if conversation_ids:
        request_work(conversation_ids)
    return len(conversation_ids)
