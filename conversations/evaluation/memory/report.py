"""Scores runs of a memory suite, in the shape that `--json` prints, and as text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from conversations.evaluation.measures import Estimate, estimate, recall
from conversations.evaluation.memory.asking import K, Result
from conversations.evaluation.memory.suite import Case, Suite
from conversations.evaluation.tables import Json, columns_of, opening, shown_settings, table

Scores = dict[str, float]

_LABELS = {
    "recall_at_10": "Recall@10",
    "used_gold_on": "Memory on: used a gold turn",
    "used_gold_off": "Memory off: used a gold turn",
    "declined_on": "Memory on: declined",
    "declined_off": "Memory off: declined",
    "failed": "Failed, on or off",
}


def report(suite: Suite, results: Sequence[Result]) -> Json:
    return {"suite": suite.name, "description": suite.description, **_summary(suite, results)}


def comparison(
    suite: Suite, results: Sequence[Result], others: Sequence[Result], changes: Mapping[str, str]
) -> Json:
    pairs = zip(map(_score, suite.cases, results), map(_score, suite.cases, others), strict=True)
    moved = [{name: after[name] - before[name] for name in before} for before, after in pairs]
    difference = _breakdown(suite.cases, moved)
    return {
        "settings": shown_settings(changes),
        **_summary(suite, others),
        "difference": difference,
    }


def as_text(report: Json) -> str:
    lines, columns = opening(report), columns_of(report)
    for part, title in (("by_person", "Person"), ("by_kind", "Kind")):
        for group in report[part]:
            figures = {head: column[part][group] for head, column in columns.items()}
            lines += table(f"{title} {group}", _LABELS, figures)
    lines += table("Overall", _LABELS, {head: each["overall"] for head, each in columns.items()})
    return "\n".join(lines)


def _summary(suite: Suite, results: Sequence[Result]) -> Json:
    scores = list(map(_score, suite.cases, results))
    cases = [
        asdict(case) | asdict(result) | {"scores": each}
        for case, result, each in zip(suite.cases, results, scores, strict=True)
    ]
    return _breakdown(suite.cases, scores) | {"cases": cases}


def _score(case: Case, result: Result) -> Scores:
    scores = {"recall_at_10": recall(result.ranking, case.gold, K)}
    for name, answer in result.answers.items():
        scores[f"used_gold_{name}"] = not set(case.gold).isdisjoint(answer.used)
        scores[f"declined_{name}"] = answer.declined
    if result.answers:
        scores["failed"] = any(answer.failed for answer in result.answers.values())
    return scores


def _breakdown(cases: Sequence[Case], scores: Sequence[Scores]) -> Json:
    kinds: dict[str, list[Scores]] = defaultdict(list)
    people: dict[str, list[Scores]] = defaultdict(list)
    for case, each in zip(cases, scores, strict=True):
        kinds[case.kind].append(each)
        people[case.person].append(each)
    return {
        "overall": _estimates(scores),
        "by_kind": {kind: _estimates(kinds[kind]) for kind in sorted(kinds)},
        "by_person": {person: _estimates(each) for person, each in people.items()},
    }


def _estimates(scores: Sequence[Scores]) -> dict[str, Estimate]:
    """Cases are resampled one by one, since a suite has too few people to resample them."""
    return {
        name: estimate((str(i), each[name]) for i, each in enumerate(scores) if name in each)
        for name in _LABELS
        if any(name in each for each in scores)
    }
