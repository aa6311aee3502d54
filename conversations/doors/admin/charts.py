"""Lays out charts for templates/admin/parts/chart.html. Places are percentages of the plot, so
that a chart fits any width and its labels keep their size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

_BAR_WIDTH = 0.7  # of its slot
_LABELS = 6


def whole(value: float) -> str:
    return f"{value:,.0f}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "–"
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms" if milliseconds >= 1 or not milliseconds else "<1 ms"
    return f"{milliseconds / 1000:.3g} s"


def short(value: float) -> str:
    for size, letter in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{letter}"
    return whole(value)


def percent(part: float, out_of: float) -> str:
    if not out_of:
        return "–"
    share = part / out_of
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


@dataclass(frozen=True)
class Series:
    name: str
    tone: str  # a class in operations.css
    values: Sequence[float | None]


@dataclass(frozen=True)
class Mark:
    """A bar, or a point with the line from the point before."""

    tone: str
    x: float
    y: float
    width: float = 0
    height: float = 0
    before: "Mark | None" = None


@dataclass(frozen=True)
class Chart:
    title: str
    summary: str
    series: Sequence[Series]
    slot_name: str
    labels: Sequence[str]
    as_lines: bool = False
    exactly: Callable[[float], str] = field(default=whole)
    roughly: Callable[[float], str] = field(default=short)

    @property
    def is_empty(self) -> bool:
        return not any(value for series in self.series for value in series.values)

    @property
    def scale(self) -> list[str]:
        top = self._top()
        return [self.roughly(value) for value in (top, top / 2, 0)]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """A few of the labels, counted back from the last."""
        slots = len(self.labels)
        every = 1 if slots <= _LABELS else -(-slots // (_LABELS - 1))
        return [(self._centre(slot), self.labels[slot]) for slot in range(slots - 1, -1, -every)]

    @property
    def rows(self) -> list[tuple[str, list[str]]]:
        return [
            (label, ["–" if value is None else self.exactly(value) for value in values])
            for label, values in zip(self.labels, self._columns(), strict=True)
        ]

    @property
    def tips(self) -> list[tuple[float, float, str]]:
        """Each slot's left edge and width, and what pointing at it shows."""
        width, names = 100 / len(self.labels), [series.name for series in self.series]
        return [
            (slot * width, width, "\n".join([label, *map("{}: {}".format, names, values)]))
            for slot, (label, values) in enumerate(self.rows)
        ]

    @property
    def bars(self) -> list[Mark]:
        top, width, bars = self._top(), 100 / len(self.labels) * _BAR_WIDTH, []
        for slot, values in enumerate(self._columns()):
            y = 100.0
            for series, value in zip(self.series, values, strict=True):
                if value:
                    height = value / top * 100
                    y -= height
                    bars.append(Mark(series.tone, self._centre(slot) - width / 2, y, width, height))
        return bars

    @property
    def points(self) -> list[Mark]:
        top, points = self._top(), []
        for series in self.series:
            last = None
            for slot, value in enumerate(series.values):
                if value is None:
                    last = None
                else:
                    y = 100 - value / top * 100
                    last = Mark(series.tone, self._centre(slot), y, before=last)
                    points.append(last)
        return points

    def _columns(self) -> list[tuple[float | None, ...]]:
        return list(zip(*(series.values for series in self.series), strict=True))

    def _centre(self, slot: int) -> float:
        return (slot + 0.5) * 100 / len(self.labels)

    def _top(self) -> int:
        """A round number whose half is whole."""
        columns = [[value or 0 for value in values] for values in self._columns()]
        highest = max(map(max if self.as_lines else sum, columns))
        tops = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
        return int(next(top for top in tops if top >= highest))
