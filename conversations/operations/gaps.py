"""How many questions were asked and declined. It reads no text, and nothing of who asked."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import Count, DateField, Q
from django.db.models.functions import Trunc
from django.utils import timezone

from conversations.models import Turn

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
