"""How many questions were asked and declined. It reads no text, and nothing of who asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Count, DateField, Q, QuerySet
from django.db.models.functions import Trunc
from django.utils import timezone

from conversations.history.conversations import find_conversation
from conversations.models import SentQuestion, Turn
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound

PERIODS = 12
LENGTHS = {"day": timedelta(days=1), "week": timedelta(weeks=1)}
# A question back is no sign that the documents lack something.
DECLINED = Q(declined=True) & ~Q(mode=Turn.Mode.CLARIFYING)


@dataclass(frozen=True)
class Period:
    start: date
    questions: int = 0
    declined: int = 0


def count_gaps(by: str) -> list[Period]:
    """The latest days or weeks, newest first."""
    today = timezone.localdate()
    latest = today - timedelta(days=today.weekday()) if by == "week" else today
    starts = [latest - age * LENGTHS[by] for age in range(PERIODS)]
    since = timezone.make_aware(datetime.combine(starts[-1], time.min))
    rows = (
        Turn.objects.filter(created_at__gte=since)
        .values_list(Trunc("created_at", by, output_field=DateField()))
        .annotate(
            asked=Count("pk", filter=Q(role=Turn.Role.USER)),
            gaps=Count("parent", filter=DECLINED, distinct=True),  # a retry is the same question
        )
    )
    counted = {row[0]: Period(*row) for row in rows}
    return [counted.get(start, Period(start)) for start in starts]


@transaction.atomic
def send_question(user: User, conversation_id: UUID, answer_id: UUID) -> None:
    found = find_conversation(user, conversation_id, lock=True).turns.filter(pk=answer_id)
    if not found.exists():
        raise NotFound("This answer does not exist, or was deleted.")
    question_id = found.filter(DECLINED).values_list("parent", flat=True).first()
    if question_id is None:
        raise Conflict("A question can be sent to the team only from an answer that declined it.")
    SentQuestion.objects.get_or_create(question_id=question_id, defaults={"answer_id": answer_id})


def find_sent(user: User, conversation_id: UUID, answer_id: UUID) -> SentQuestion:
    """Through any answer to the question, since a retry hides the one that it was sent from."""
    answer = find_conversation(user, conversation_id).turns.filter(pk=answer_id)
    sent = SentQuestion.objects.filter(question__in=answer.values("parent")).first()
    if sent is None:
        raise NotFound("This question is not with the team.")
    return sent


def sent_to_team(turns: Sequence[Turn]) -> set[UUID]:
    """Which of the questions that these turns answer are with the team."""
    questions = [turn.parent_id for turn in turns if turn.role == Turn.Role.ASSISTANT]
    sent = SentQuestion.objects.filter(question__in=questions)
    return set(sent.values_list("question", flat=True))


def sent_questions() -> QuerySet[SentQuestion]:
    """In no order within a day, since that could tell who asked."""
    return SentQuestion.objects.select_related("question").order_by("-created_at__date", "id")


@transaction.atomic
def mark_handled(sent: SentQuestion, handled: bool, actor: User) -> None:
    sent.handled = handled
    if SentQuestion.objects.filter(pk=sent.pk, handled=not handled).update(handled=handled):
        record("question.handled" if handled else "question.reopened", actor.pk, sent.pk)
