"""A conversation may be learned from here before a later export says that it was not to be."""

from uuid import UUID

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import Memories
from conversations.memory.models import FactSource, Learning, RecallEntry
from conversations.memory.state import note_change, request_work
from conversations.models import Conversation
from ragchat.accounts.models import User
from ragchat.audit.access import note


def keep_out_of_memory(conversation: Conversation) -> None:
    """Its facts are left to `forget_what_is_kept_out`, as an erasure has its own transactions."""
    conversation.kept_out_of_memory = True
    conversation.save(update_fields=["kept_out_of_memory"])
    learned = Learning.objects.filter(turn__conversation=conversation)
    learned.exclude(state=Learning.State.FORGOTTEN).delete()
    RecallEntry.objects.filter(turn__conversation=conversation, shared=True).delete()
    note_change(conversation.owner_id, "removals")
    request_work([conversation.pk])
    note(Conversation, conversation.pk)


def forget_what_is_kept_out(owner_id: UUID) -> None:
    """A fact that was also said elsewhere stays."""
    sources = FactSource.objects.filter(owner=owner_id, fact__by_hand=False)
    kept_out = sources.filter(turn__conversation__kept_out_of_memory=True)
    only_there = kept_out.exclude(fact__in=sources.exclude(pk__in=kept_out).values("fact"))
    if fact_ids := tuple(set(only_there.values_list("fact", flat=True))):
        user = User.objects.get(pk=owner_id)
        erase(Memories(user, fact_ids), user)
