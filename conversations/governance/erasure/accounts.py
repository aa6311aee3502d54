"""Erases an account, or under a legal hold closes it."""

from uuid import UUID

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import transaction

from conversations.governance.erasure.removal import Removal
from conversations.governance.models import HeldRow, Hold
from conversations.governance.policies import POLICIES
from conversations.memory.models import Consent, Fact, MemoryJob, MemoryState
from conversations.models import Conversation, SentQuestion, Share, Turn
from ragchat.accounts.encryption import forget_keys
from ragchat.accounts.models import ApiToken, Invitation, User
from ragchat.base.notices import recheck_access


def close_account(removal: Removal, user_id: UUID) -> None:
    """From here on nothing of theirs is shown, used or sent to a model."""
    removal.lock(Conversation.objects.filter(owner=user_id))
    removal.delete(Session.objects.filter(signin__user=user_id))
    removal.delete(ApiToken.objects.filter(user=user_id))
    removal.delete(Invitation.objects.filter(invited_by=user_id))
    removal.delete(SentQuestion.objects.filter(answer__owner=user_id))
    removal.delete(Share.objects.filter(owner=user_id))
    removal.delete(MemoryJob.objects.filter(conversation__owner=user_id))
    if not removal.is_preview:
        User.objects.filter(pk=user_id).update(is_active=False)
        Hold.objects.filter(pk=user_id).update(erase_account=True)
        MemoryState.objects.filter(pk=user_id).exclude(consent=Consent.OFF).update(consent="paused")
        Turn.objects.filter(owner=user_id, status="streaming").update(stop_requested=True)
        recheck_access(user_id)


def erase_account(removal: Removal, user_id: UUID) -> None:
    """There is no lineage to follow, as everything goes."""
    removal.delete(Hold.objects.filter(pk=user_id))
    close_account(removal, user_id)
    _erase_rows(removal, user_id)
    if not removal.is_preview:
        # A question being stored holds its conversation and then needs the account, so that is
        # the order here. Once the account is locked nothing can be added, but some may just have.
        list(User.objects.filter(pk=user_id).select_for_update().values_list("pk"))
        _erase_rows(removal, user_id)
        transaction.on_commit(forget_keys)
    removal.delete(User.objects.filter(pk=user_id))


def lift_hold(removal: Removal, user_id: UUID) -> None:
    removal.delete(Hold.objects.filter(pk=user_id))
    removal.delete_all(HeldRow.objects.filter(owner=user_id))


def rows_of(user_id: UUID) -> int:
    """In every table that has a column for whose a row is."""
    return sum(
        apps.get_model(label)._base_manager.filter(**{policy.person: user_id}).count()
        for label, policy in POLICIES.items()
        if policy.person
    )


def _erase_rows(removal: Removal, user_id: UUID) -> None:
    conversations = Conversation.objects.filter(owner=user_id)
    for batch in removal.batches(Turn.objects.filter(owner=user_id)):
        removal.lock(Conversation.objects.filter(pk__in=batch.values("conversation")))
        if not removal.is_preview:
            Turn.objects.filter(parent__in=batch).update(parent=None)
        removal.delete(batch)
    removal.delete_all(Fact.objects.filter(owner=user_id))
    removal.delete_all(conversations)
    for label, policy in POLICIES.items():
        if policy.person == "owner" and label != MemoryState._meta.label:
            removal.delete_all(apps.get_model(label)._base_manager.filter(owner=user_id))
