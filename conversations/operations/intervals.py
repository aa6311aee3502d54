"""95% intervals for shares, where each value is one person's share of their own answers.

People were assigned, and one person's answers resemble each other, so each person counts once.
Each arm gets two imagined people, at 0 and at 1, as in Agresti and Caffo's interval. Without them
a few people who happen to agree would give an interval of no width.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)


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
