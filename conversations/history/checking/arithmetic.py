"""Whether a figure follows from others by one plain step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import combinations, product

from conversations.history.checking.figures import CLOCK, DATE, MONTH, Figure
from conversations.history.checking.units import DAY, PERCENT, Unit

_MOST = 12
_FEW = 4


def follows(
    figure: Figure, own: Sequence[Figure], stated: Sequence[Figure], cited: Sequence[Figure]
) -> bool:
    """From the person's figures, those that the answer states, and the sources' on that point.

    Among enough figures any result can be found, so a step on the sources alone is only a sum, a
    difference or a share, and only where they hold few figures.
    """
    own, stated, cited = map(_operands, (own, stated, cited))
    pairs = [*combinations([*own, *stated], 2), *product(own + stated * figure.is_telling, cited)]
    pairs = [(a, b) for a, b in pairs if (a.values, a.unit) != (b.values, b.unit)]
    if any(_is_step(figure, *pair) or _is_step(figure, *pair[::-1]) for pair in pairs):
        return True
    groups = [[each for each in some if _is_alike(figure, each)] for some in (stated, cited)]
    if any(len(g) > 1 and figure.is_about(sum(map(_base, g)), g[0].unit) for g in groups):
        return True
    usable = [each for each in cited if each in groups[1] or each.unit == PERCENT]
    usable = cited if figure.unit == PERCENT else usable
    few = combinations(usable if len(usable) <= _FEW or figure.is_telling else (), 2)
    return any(_adds_up(figure, a, b) or _is_share(figure, a, b) for a, b in few)


def _operands(figures: Sequence[Figure]) -> list[Figure]:
    """With a bare 1, every slip by one would pass."""
    return [each for each in dict.fromkeys(figures) if each.unit or each.values != {1}][:_MOST]


def _is_step(figure: Figure, a: Figure, b: Figure) -> bool:
    if _adds_up(figure, a, b) or _is_share(figure, a, b):
        return True
    if a.unit and not b.unit and b.noun and _adds_up(figure, a, replace(b, unit=a.unit)):
        return True  # 25 days and 8 bank holidays
    if {figure.unit, a.unit, b.unit} & {CLOCK, DATE, MONTH}:
        return _is_span(figure, a, b) or _is_span(a, b, figure)
    if not _is_alike(figure, a) and figure.unit is not None:
        return False
    rounded = replace(figure, leeway=max(figure.leeway, 0.005))
    return any(
        rounded.is_about(result * (a.unit.size if a.unit and figure.unit else 1), a.unit)
        for x, y in product(a.values, b.values)
        for result in (x * y, x / y if y else x)
    )


def _adds_up(figure: Figure, a: Figure, b: Figure) -> bool:
    if not (_is_alike(figure, a) and _is_alike(figure, b)):
        return False
    return any(figure.is_about(n, a.unit) for n in (_base(a) + _base(b), abs(_base(a) - _base(b))))


def _is_share(figure: Figure, a: Figure, b: Figure) -> bool:
    """20% of 50, 50 with 20% on or off, and 10 as a share of 50."""
    if figure.unit == a.unit == b.unit == PERCENT:
        return figure.is_about(_base(a) * _base(b) / 100, None)
    if figure.unit == PERCENT:
        x, y = sorted(map(_base, (a, b)))
        shares = (x / y, 1 - x / y, y / x - 1) if x and a.unit != PERCENT and a.rivals(b) else ()
        return any(
            replace(figure, leeway=figure.leeway or 0.5).is_about(100 * s, None) for s in shares
        )
    whole, share = (b, a) if a.unit == PERCENT else (a, b)
    if share.unit != PERCENT or not _is_alike(figure, whole):
        return False
    factors = (_base(share) / 100, 1 + _base(share) / 100, 1 - _base(share) / 100)
    return any(figure.is_about(_base(whole) * factor, whole.unit) for factor in factors)


def _is_span(start: Figure, end: Figure, length: Figure) -> bool:
    """Between two dates or two times. The first day may or may not count."""
    if start.unit != end.unit or not length.unit or length.unit.dimension != DAY.dimension:
        return False
    if start.unit == CLOCK:
        return any(
            length.is_about(abs(a - b) / 1440, None) for a, b in product(start.values, end.values)
        )
    gaps = (
        gap for a, b in product(_days(start), _days(end)) for gap in ((a - b) % 365, (b - a) % 365)
    )
    return any(abs(gap - _base(length)) <= 1 + length.unit.size // 28 for gap in gaps)


def _days(figure: Figure) -> Iterator[int]:
    for month, day in (divmod(int(each), 100) for each in figure.values if figure.unit == DATE):
        if 1 <= month <= 12:
            yield date(2001, month, 1).toordinal() + day


def _is_alike(figure: Figure, other: Figure) -> bool:
    dimensions = {(each.unit or Unit("")).dimension for each in (figure, other)}
    return len(dimensions) == 1 and figure.unit not in (CLOCK, DATE, MONTH)


def _base(figure: Figure) -> float:
    return max(figure.values) * (figure.unit.size if figure.unit else 1)
