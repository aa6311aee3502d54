"""Declined questions that their askers chose to show to staff."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.conversations import find_conversation
from conversations.gaps.counts import DECLINED
from conversations.models import SentQuestion
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound


@transaction.atomic
def send_question(user: User, conversation_id: UUID, answer_id: UUID) -> None:
    found = find_conversation(user, conversation_id, lock=True).turns.filter(pk=answer_id)
    if not found.exists():
        raise NotFound("This answer does not exist, or was deleted.")
    question_id = found.filter(DECLINED).values_list("parent", flat=True).first()
    if question_id is None:
        raise Conflict("A question can be sent to the team only from an answer that declined it.")
    _, is_new = SentQuestion.objects.get_or_create(
        question_id=question_id, defaults={"answer_id": answer_id}
    )
    if is_new:
        record("question.sent", user.pk, question_id)


def find_sent(user: User, conversation_id: UUID, answer_id: UUID) -> SentQuestion:
    """Through any answer to the question, since a retry hides the one that it was sent from."""
    answer = find_conversation(user, conversation_id).turns.filter(pk=answer_id)
    sent = SentQuestion.objects.filter(question__in=answer.values("parent")).first()
    if sent is None:
        raise NotFound("This question is not with the team.")
    return sent


def sent_questions() -> QuerySet[SentQuestion]:
    return SentQuestion.objects.select_related("question").order_by("-created_at")


@transaction.atomic
def mark_handled(sent: SentQuestion, handled: bool, actor: User) -> None:
    sent.handled = handled
    if SentQuestion.objects.filter(pk=sent.pk, handled=not handled).update(handled=handled):
        record("question.handled" if handled else "question.reopened", actor.pk, sent.pk)


def describe_sent(sent: SentQuestion) -> dict[str, Any]:
    """All that staff may see. The time of day is left out, since it could tell who asked."""
    return {
        "id": sent.pk,
        "text": sent.question.content,
        "sent_on": timezone.localdate(sent.created_at),
        "handled": sent.handled,
    }
