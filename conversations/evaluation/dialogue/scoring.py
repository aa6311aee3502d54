"""Scores one case. docs/evaluation.md defines each figure."""

import math
from collections.abc import Sequence
from typing import TypedDict

from conversations.evaluation.dialogue.suite import Case, Outcome, Result
from conversations.evaluation.matching import holds
from conversations.evaluation.measures import Estimate, estimate, ndcg, recall

_K = 5
_PERCENT_ANSWERED = (100, 97, 95, 90, 85, 80, 70, 60, 50)


def score(case: Case, result: Result) -> dict[str, float]:
    """Only the figures that apply to this case, each from 0 to 1."""
    if case.gold:
        scores = _with_gold(case, result)
    elif case.kind == "unanswerable":
        declined = result.outcome == Outcome.DECLINED
        stopped = not _may_ask_a_model(result, otherwise=not declined)
        scores = {"declined": declined, "gate_stopped": stopped, "right": declined}
    else:
        scores = dict.fromkeys(["asked_back", "right"], result.outcome == Outcome.ASKED_BACK)
    scores |= {name: v == "yes" for name, v in result.verdicts.items() if v in ("yes", "no")}
    return {name: float(value) for name, value in scores.items()}


def _with_gold(case: Case, result: Result) -> dict[str, float]:
    answered = result.outcome == Outcome.ANSWERED
    contains = answered and all(holds(result.answer, words) for words in case.must_contain)
    held_back = result.outcome in (Outcome.DECLINED, Outcome.ASKED_BACK)
    scores = {
        "ndcg_at_5": ndcg(result.ranking, case.gold, _K),
        "recall_at_5": recall(result.ranking, case.gold, _K),
        "answered": answered,
        "gate_passed": _may_ask_a_model(result, otherwise=not held_back),
        "right": contains and not set(case.gold).isdisjoint(result.cited),
    }
    return scores | {"contains": contains} if case.must_contain else scores


def _may_ask_a_model(result: Result, otherwise: bool) -> bool:
    if "to_ask_a_model" not in result.gate:
        return otherwise
    margin = result.gate["to_ask_a_model"]
    return margin is not None and margin >= 0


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
