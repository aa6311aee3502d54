"""Spreads of values as counts in fixed buckets, so that those of many hours can be added up."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Histogram:
    """Tallies are stored under each bucket's bound, so a bound may be added but never removed."""

    name: str
    bounds: Sequence[float]  # each bucket's highest value; the last is infinity

    def add(self, counts: Counter[str], value: float) -> None:
        counts[f"{self.name}.{self.bounds[bisect_left(self.bounds, value)]:g}"] += 1
        counts[f"{self.name}.sum"] += round(value)

    def sizes(self, counts: Counter[str]) -> list[int]:
        return [counts[f"{self.name}.{bound:g}"] for bound in self.bounds]

    def total(self, counts: Counter[str]) -> int:
        return counts[f"{self.name}.sum"]

    def quantile(self, counts: Counter[str], share: float) -> float | None:
        """An estimate, which lies in the same bucket as the true value."""
        sizes, low = self.sizes(counts), 0.0
        wanted = share * sum(sizes)
        for bound, size in zip(self.bounds, sizes, strict=True):
            if size and wanted <= size:
                return low if bound == math.inf else low + (bound - low) * wanted / size
            wanted, low = wanted - size, bound
        return None


STAGES = {
    "store": "Storing the question",
    "window": "Loading the conversation",
    "search": "Search, recall and rewriting",
    "gate": "The gate",
    "model": "The chat model",
    "quote": "Quoting",
    "first_token": "Question to first token",
    "total": "Question to last token",
}
_MILLISECONDS = [step * 10**power for power in range(6) for step in (1, 1.5, 2, 3, 5, 7)]
LATENCY = {stage: Histogram(f"ms.{stage}", [*_MILLISECONDS, math.inf]) for stage in STAGES}
AGES = {
    0: "0",
    7: "1–7",
    30: "8–30",
    90: "31–90",
    365: "91–365",
    math.inf: "366+",
}
MEMORY_DAYS = Histogram("memory_days", list(AGES))
