"""A person's thumb on an answer, and their comment."""

from uuid import UUID

from django.db import transaction

from conversations.governance.erasure.erasing import erase
from conversations.history.conversations import find_conversation
from conversations.models import Rating, Trace, Turn
from ragchat.accounts.models import User
from ragchat.base.errors import Conflict, NotFound

MAX_COMMENT_LENGTH = 2000


def rate(
    user: User, conversation_id: UUID, answer_id: UUID, helpful: bool, comment: str | None = None
) -> Rating:
    """With no `comment`, an earlier one stays."""
    earlier = _rating_of(user, conversation_id, answer_id)
    if earlier and earlier.comment and comment not in (None, earlier.comment):
        erase(earlier, user)  # so that a hold keeps the old words, and no backup brings them back
    with transaction.atomic():
        answers = find_conversation(user, conversation_id, lock=True).turns.filter(pk=answer_id)
        status = answers.filter(role=Turn.Role.ASSISTANT).values_list("status", flat=True).first()
        if status is None:
            raise NotFound("This answer does not exist, or was deleted.")
        if status == Turn.Status.STREAMING:
            raise Conflict("This answer is still being written. Rate it once it has ended.")
        rating = Rating.objects.filter(answer=answer_id).first() or _new(user, answer_id, earlier)
        rating.helpful = helpful
        if comment is not None:
            rating.comment, rating.has_comment = comment, bool(comment)
        rating.save()
    return rating


def find_rating(user: User, conversation_id: UUID, answer_id: UUID) -> Rating:
    rating = _rating_of(user, conversation_id, answer_id)
    if rating is None:
        raise NotFound("This answer has no rating.")
    return rating


def _rating_of(user: User, conversation_id: UUID, answer_id: UUID) -> Rating | None:
    own = Rating.objects.filter(owner=user, answer__conversation=conversation_id)
    return own.filter(answer=answer_id).first()


def _new(user: User, answer_id: UUID, earlier: Rating | None) -> Rating:
    rating = Rating(answer_id=answer_id, owner=user)
    if earlier:
        rating.experiment_id, rating.arm = earlier.experiment_id, earlier.arm
    elif figures := Trace.objects.filter(pk=answer_id).values_list("figures", flat=True).first():
        rating.experiment_id, rating.arm = figures.get("experiment"), figures.get("arm", "")
    return rating
