"""Measures of a ranking, and means with their intervals."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypedDict

import numpy as np

_RESAMPLES = 2000


class Estimate(TypedDict):
    value: float
    low: float
    high: float
    count: int


def ndcg(ranking: Sequence[str], gold: Collection[str], k: int) -> float:
    gains = [1 / math.log2(place + 2) for place in range(k)]
    found = sum(gains[place] for place, each in enumerate(_first(ranking, k)) if each in gold)
    return found / sum(gains[: len(gold)])


def recall(ranking: Sequence[str], gold: Collection[str], k: int) -> float:
    return sum(each in gold for each in _first(ranking, k)) / len(gold)


def estimate(values: Iterable[tuple[str, float]]) -> Estimate:
    """The mean of (group, value) pairs, with a seeded 95% bootstrap interval.

    Whole groups are drawn, because the turns of one conversation tend to go wrong together.
    """
    groups: dict[str, list[float]] = defaultdict(list)
    for group, value in values:
        groups[group].append(value)
    sums = np.array([sum(group) for group in groups.values()], dtype=float)
    counts = np.array([len(group) for group in groups.values()])
    draws = np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups)))
    low, high = np.percentile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [2.5, 97.5])
    return Estimate(
        value=round(float(sums.sum() / counts.sum()), 4),
        low=round(float(low), 4),
        high=round(float(high), 4),
        count=int(counts.sum()),
    )


def estimates(scored: Sequence[tuple[str, Mapping[str, float]]]) -> dict[str, Estimate]:
    """Each figure of (group, figures) pairs, over those that have it."""
    names = dict.fromkeys(name for _, scores in scored for name in scores)
    return {
        name: estimate((group, scores[name]) for group, scores in scored if name in scores)
        for name in names
    }


def difference(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float]:
    return {name: after[name] - before[name] for name in before if name in after}


def _first(ranking: Sequence[str], k: int) -> list[str]:
    return list(dict.fromkeys(ranking))[:k]
