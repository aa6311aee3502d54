"""The periods that the dashboard offers, and their figures slot by slot."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count
from django.utils import timezone

from conversations.models import Rating
from conversations.operations.models import Tally

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)


@dataclass(frozen=True)
class Period:
    label: str
    slots: int
    step: timedelta
    slot_name: str


PERIODS = {
    "day": Period("24 hours", 24, HOUR, "Hour"),
    "week": Period("7 days", 7, DAY, "Day"),
    "month": Period("30 days", 30, DAY, "Day"),
    "quarter": Period("13 weeks", 13, WEEK, "Week from"),
    "year": Period("52 weeks", 52, WEEK, "Week from"),
}


@dataclass
class Slot:
    label: str
    counts: Counter[str] = field(default_factory=Counter)
    most_jobs: int = 0


def slots_of(period: Period) -> list[Slot]:
    """Oldest first. The last is the one under way."""
    first = _latest_start(period) - (period.slots - 1) * period.step
    starts = [first + number * period.step for number in range(period.slots)]
    slots = [Slot(_label(start, period), _thumbs(start, start + period.step)) for start in starts]
    span = Tally.Span.HOUR if period.step == HOUR else Tally.Span.DAY
    for tally in Tally.objects.filter(
        span=span, start__gte=first, start__lt=starts[-1] + period.step
    ):
        slot = slots[(tally.start - first) // period.step]
        slot.counts.update(tally.counts)
        slot.most_jobs = max(slot.most_jobs, tally.most_jobs)
    return slots


def _latest_start(period: Period) -> datetime:
    hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    if period.step == HOUR:
        return hour
    return hour.replace(hour=0) - (hour.weekday() * DAY if period.step == WEEK else timedelta())


def _label(start: datetime, period: Period) -> str:
    return f"{start:%H:%M}" if period.step == HOUR else f"{start.day} {start:%b}"


def _thumbs(start: datetime, end: datetime) -> Counter[str]:
    """A range of the index for each slot: SQLite would work out each row's day in Python."""
    rated = Rating.objects.filter(rated_at__gte=start, rated_at__lt=end)
    counts = rated.values_list("helpful").annotate(Count("helpful"))
    return Counter({"up" if helpful else "down": count for helpful, count in counts})
