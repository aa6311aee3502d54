"""What moving the bar for quoting would do: questions answered against questions declined."""

import math
from collections.abc import Sequence
from typing import TypedDict

from conversations.evaluation.dialogue.results import Outcome, Result
from conversations.evaluation.dialogue.suite import Case
from conversations.evaluation.measures import Estimate, estimate

_PERCENT_ANSWERED = (100, 97, 95, 90, 85, 80, 70, 60, 50)


class Point(TypedDict):
    margin: float
    answered: Estimate
    declined: Estimate


def curve(cases: Sequence[Case], results: Sequence[Result]) -> list[Point]:
    """For each share answered, the highest bar that reaches it. Empty if a model answered."""
    pairs = [(c, _margin(c, r)) for c, r in zip(cases, results, strict=True)]
    gold = [(case.conversation, margin) for case, margin in pairs if case.gold]
    others = [(case.conversation, margin) for case, margin in pairs if case.kind == "unanswerable"]
    if not gold or not others or any(each.mode == "model" or each.model_error for each in results):
        return []
    margins = sorted((margin for _, margin in gold), reverse=True)
    bars = {margins[math.ceil(percent * len(margins) / 100) - 1] for percent in _PERCENT_ANSWERED}
    return [
        Point(
            margin=bar,
            answered=estimate((name, margin >= bar) for name, margin in gold),
            declined=estimate((name, margin < bar) for name, margin in others),
        )
        for bar in sorted(filter(math.isfinite, bars))
    ]


def _margin(case: Case, result: Result) -> float:
    """Where the gate did not decide, the case ends as it did wherever the bar is."""
    if "to_quote" in result.gate and result.outcome in (Outcome.ANSWERED, Outcome.DECLINED):
        margin = result.gate["to_quote"]
        return -math.inf if margin is None else margin
    passes = result.outcome == Outcome.ANSWERED if case.gold else result.outcome != Outcome.DECLINED
    return math.inf if passes else -math.inf
