"""Adds each ended answer to the tallies, once. The dashboard and the metrics read only those, so
they cost a turn nothing, and take no longer as traces pile up."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.models import Participant, Trace, Turn
from conversations.operations.backlog import waiting_jobs
from conversations.operations.histograms import LATENCY, MEMORY_DAYS
from conversations.operations.models import Tally
from ragchat.base.prepared import change, prepared

logger = logging.getLogger(__name__)

BATCH = 500
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_HOURS_KEPT = timedelta(days=2)


class _Answer(NamedTuple):
    id: UUID
    owner: UUID
    asked_at: datetime
    figures: dict[str, Any]
    status: str
    mode: str
    declined: bool


def uncounted() -> QuerySet[Trace]:
    return Trace.objects.filter(counted=False).exclude(answer__status=Turn.Status.STREAMING)


def totals() -> Counter[str]:
    ever = Tally.objects.filter(span=Tally.Span.EVER)
    return Counter(ever.values_list("counts", flat=True).first())


def catch_up() -> None:
    """For a reader, so that its figures are fresh even while no worker runs."""
    try:
        note_backlog()
        count_answers()
    except DatabaseError:  # as on a full disk, when the figures so far are most wanted
        logger.warning("The latest answers could not be counted.", exc_info=True)


def count_answers() -> bool:
    """One batch. True if there may be more."""
    if not uncounted().exists():
        return False
    with transaction.atomic():
        ever = _locked(Tally.Span.EVER, _EPOCH)  # so that one process counts at a time
        # An erasure may hold some, and is never waited for.
        free = uncounted().select_for_update(skip_locked=True, of=["self"], no_key=True)
        rows = free.order_by("created_at").values_list(
            *("pk", "owner", "created_at", "figures"),
            *("answer__status", "answer__mode", "answer__declined"),
        )
        answers = [_Answer(*row) for row in rows[:BATCH]]
        Trace.objects.filter(pk__in=[answer.id for answer in answers]).update(counted=True)
        _add_to_tallies(ever, [(answer.asked_at, _counts_of(answer)) for answer in answers])
        _add_to_participants(answers)
        Tally.objects.filter(span=Tally.Span.HOUR, start__lt=timezone.now() - _HOURS_KEPT).delete()
    return len(answers) == BATCH


def count_now(counts: Counter[str]) -> None:
    """For what belongs to no answer."""
    if counts:
        with transaction.atomic():
            _add_to_tallies(_locked(Tally.Span.EVER, _EPOCH), [(timezone.now(), counts)])


def note_backlog() -> None:
    jobs = sum(waiting_jobs().values())
    for span, start in _spans(timezone.now()) if jobs else ():
        tally, _ = Tally.objects.get_or_create(span=span, start=start)
        if tally.most_jobs < jobs:
            Tally.objects.filter(pk=tally.pk, most_jobs__lt=jobs).update(most_jobs=jobs)


def _spans(moment: datetime) -> list[tuple[str, datetime]]:
    hour = moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    return [(Tally.Span.HOUR, hour), (Tally.Span.DAY, hour.replace(hour=0))]


def _locked(span: str, start: datetime) -> Tally:
    found = _tally.first(span, start)
    return found or _tally.build(span, start).get_or_create(span=span, start=start)[0]


@prepared
def _tally(span: str, start: datetime) -> QuerySet[Tally]:
    return Tally.objects.select_for_update().filter(span=span, start=start)


def _add_to_tallies(ever: Tally, events: Sequence[tuple[datetime, Counter[str]]]) -> None:
    additions: dict[tuple[str, datetime], Counter[str]] = defaultdict(Counter)
    for at, counts in events:
        for place in [(ever.span, ever.start), *_spans(at)]:
            additions[place].update(counts)
    for place, counts in additions.items():
        tally = ever if place[0] == ever.span else _locked(*place)
        change(Tally, tally.pk, counts=counts + Counter(tally.counts))


def _counts_of(answer: _Answer) -> Counter[str]:
    figures = answer.figures
    counts = Counter(["questions", f"status.{answer.status}"])
    if answer.declined:
        counts["asked_back" if answer.mode == Turn.Mode.CLARIFYING else "gaps"] += 1
    if kind := figures.get("model_error"):
        counts.update(["model_errors", f"model_error.{kind}"])
    is_written = answer.mode == Turn.Mode.MODEL
    if is_written or "prompt_tokens" in figures:  # a call can end in one of ragchat's own replies
        estimate = figures.get("estimated_prompt_tokens", 0)
        counts["tokens.prompt"] = figures.get("prompt_tokens") or estimate
        counts["tokens.completion"] = figures.get("completion_tokens") or 0
    if is_written and "unsupported" in figures:
        counts["unsupported" if figures["unsupported"] else "supported"] += 1
    counts["tokens.reading"] = figures.get("reading_tokens", 0)
    for stage, milliseconds in figures.get("milliseconds", {}).items():
        if stage in LATENCY:
            LATENCY[stage].add(counts, milliseconds)
    for days in figures.get("memory_days", ()):
        MEMORY_DAYS.add(counts, days)
        counts["memories"] += 1
    counts["with_memories"] = min(counts["memories"], 1)
    if (hit := figures.get("memory_cache_hit")) is not None:
        counts["cache.hit" if hit else "cache.miss"] += 1
    return counts


def _add_to_participants(answers: Sequence[_Answer]) -> None:
    by_person = defaultdict(list)
    for answer in answers:
        if experiment := answer.figures.get("experiment"):
            by_person[experiment, answer.owner, answer.figures["arm"]].append(answer.declined)
    for (experiment, owner, arm), declines in by_person.items():
        person, _ = Participant.objects.get_or_create(
            experiment_id=experiment, owner_id=owner, defaults={"arm": arm}
        )
        Participant.objects.filter(pk=person.pk).update(
            answers=person.answers + len(declines), declined=person.declined + sum(declines)
        )
