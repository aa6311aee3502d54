"""Editing a question, and moving between the branches that this and retrying make."""

from uuid import UUID

from django.db import transaction

from conversations.answering.answers import fail_abandoned
from conversations.answering.questions import Exchange, store_question
from conversations.models import Turn
from conversations.tree import end_branch_at, lock_tree, show_branch_through
from ragchat.accounts.models import User
from ragchat.base.errors import Busy, NotFound, Refusal
from ragchat.base.notices import conversation_group, notify_on_commit


@transaction.atomic
def store_edit(
    user: User, conversation_id: UUID, question_id: UUID, content: object, client_id: str = ""
) -> Exchange:
    """The new question is a sibling of the old one. If it is refused, nothing has moved."""
    conversation = lock_tree(user, conversation_id)
    edited = conversation.turns.filter(pk=question_id).first()
    if edited is None:
        raise NotFound("This question does not exist, or was deleted.")
    if edited.role != Turn.Role.USER:
        raise Refusal("Only a question can be edited. An answer can be tried again.")
    if conversation.titled_from_id == edited.pk:
        conversation.title = ""  # so that the new question gives it one
        conversation.save(update_fields=["title"])
    end_branch_at(conversation.pk, user.pk, edited.parent_id)
    exchange = store_question(user, conversation_id, content, client_id)
    if exchange.is_replay:
        transaction.set_rollback(True)
    return exchange


@transaction.atomic
def show_turn(user: User, conversation_id: UUID, turn_id: UUID) -> None:
    """Shows the newest branch that has this turn, unless the one that is shown has it."""
    turns = lock_tree(user, conversation_id).turns.all()
    off_branch = turns.filter(pk=turn_id).values_list("off_branch", flat=True).first()
    if off_branch is None:
        raise NotFound("This message does not exist, or was deleted.")
    if not off_branch:
        return
    fail_abandoned(turns)
    if turns.filter(status=Turn.Status.STREAMING).exists():
        raise Busy("An answer is still being written here. Wait for it, or stop it.")
    show_branch_through(conversation_id, user.pk, turn_id)
    notify_on_commit(conversation_group(conversation_id), "branch.changed")
