"""Starting and stopping an A/B test, and comparing its arms."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist, fmean
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Count, Q
from django.utils import timezone

from conversations.answering.tuning import ARMS, Tuning
from conversations.operations.models import Experiment
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Refusal

_Z = NormalDist().inv_cdf(0.975)
FEWEST_PEOPLE = 10  # in each arm, before a difference is judged


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


def share(values: Sequence[float]) -> Interval:
    centre, variance = _adjusted(values)
    margin = _Z * math.sqrt(variance)
    return Interval(fmean(values), max(centre - margin, 0), min(centre + margin, 1))


def difference(first: Sequence[float], second: Sequence[float]) -> Interval:
    """How much higher the second share is."""
    (centre_a, variance_a), (centre_b, variance_b) = _adjusted(first), _adjusted(second)
    centre, margin = centre_b - centre_a, _Z * math.sqrt(variance_a + variance_b)
    return Interval(fmean(second) - fmean(first), max(centre - margin, -1), min(centre + margin, 1))


def _adjusted(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and the variance of that mean."""
    padded = [*values, 0, 1]
    mean, count = fmean(padded), len(padded)
    return mean, sum((value - mean) ** 2 for value in padded) / (count - 1) / count


@dataclass(frozen=True)
class Arm:
    name: str
    people: int
    answers: int
    share: Interval | None


@dataclass(frozen=True)
class Comparison:
    arms: list[Arm]
    difference: Interval | None  # B less A

    @property
    def higher(self) -> str:
        """The arm whose share is clearly the higher, if either is."""
        if self.difference is None or self.difference.low <= 0 <= self.difference.high:
            return ""
        return ARMS[self.difference.low > 0]


def start_experiment(admin: User, name: str, tunings: dict[str, Tuning]) -> Experiment:
    if len(set(tunings.values())) == 1:
        raise Refusal("A and B are the same. Change at least one setting.")
    values = {arm: asdict(tuning) for arm, tuning in tunings.items()}
    try:
        with transaction.atomic():
            experiment = Experiment.objects.create(name=name, tunings=values)
            record("experiment.started", admin.pk, experiment.pk)
    except IntegrityError:
        raise Conflict("Another test is running. Stop it first.") from None
    return experiment


@transaction.atomic
def stop_experiment(admin: User, experiment_id: UUID) -> None:
    running = Experiment.objects.filter(pk=experiment_id, running=True)
    if not running.update(running=False, stopped_at=timezone.now()):
        raise Conflict("This test is not running.")
    record("experiment.stopped", admin.pk, experiment_id)


def compare_ratings(experiment: Experiment) -> Comparison:
    people = experiment.ratings.values("owner", "arm").annotate(
        up=Count("pk", filter=Q(helpful=True)), rated=Count("pk")
    )
    return _compare((each["arm"], each["up"], each["rated"]) for each in people)


def compare_declines(experiment: Experiment) -> Comparison:
    return _compare(experiment.participants.values_list("arm", "declined", "answers"))


def _compare(people: Iterable[tuple[str, int, int]]) -> Comparison:
    shares: dict[str, list[float]] = {arm: [] for arm in ARMS}
    answers = dict.fromkeys(ARMS, 0)
    for arm, some, out_of in people:
        shares[arm].append(some / out_of)
        answers[arm] += out_of
    arms = [Arm(arm, len(v), answers[arm], share(v) if v else None) for arm, v in shares.items()]
    has_enough = all(arm.people >= FEWEST_PEOPLE for arm in arms)
    return Comparison(arms, difference(*shares.values()) if has_enough else None)
