"""Sums up runs, in the shape that `--json` prints."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from conversations.evaluation.dialogue.scoring import curve, score
from conversations.evaluation.dialogue.suite import Case, Result, Run, Suite
from conversations.evaluation.measures import Estimate, difference, estimates
from conversations.evaluation.tables import Json, shown_settings

Scored = list[tuple[Case, dict[str, float]]]

_DEEPEST = 5


def report(suite: Suite, run: Run) -> Json:
    return {"suite": suite.name, "description": suite.description, **_summary(suite, run)}


def comparison(suite: Suite, run: Run, other: Run, changes: Mapping[str, str]) -> Json:
    """The difference is the other run's figure less the first's, over the cases that have both."""
    first, second = _scored(suite, run), _scored(suite, other)
    moved = _breakdown(_difference(first, second))
    whole = _difference(_conversations(first), _conversations(second))
    moved["overall"] |= _estimates(whole)
    return {"settings": shown_settings(changes), **_summary(suite, other), "difference": moved}


def _summary(suite: Suite, run: Run) -> Json:
    scored, results = _scored(suite, run), run.results
    figures = _breakdown(scored)
    figures["overall"] |= _estimates(_conversations(scored))
    verdicts = [verdict for result in results for verdict in result.verdicts.values()]
    return figures | {
        "curve": curve(suite.cases, results),
        "outcomes": Counter(result.outcome for result in results),
        "rewrites": Counter(result.rewrite for result in results if result.rewrite),
        "model_errors": Counter(result.model_error for result in results if result.model_error),
        "unusable_verdicts": Counter(each for each in verdicts if each not in ("yes", "no")),
        "not_indexed": run.not_indexed,
        "cases": [_case(*pair, result) for pair, result in zip(scored, results, strict=True)],
    }


def _scored(suite: Suite, run: Run) -> Scored:
    return [(case, score(case, each)) for case, each in zip(suite.cases, run.results, strict=True)]


def _conversations(scored: Scored) -> Scored:
    """One entry a conversation, under its last case."""
    wrong = {case.conversation for case, scores in scored if not scores["right"]}
    last = {case.conversation: case for case, _ in scored}
    return [(case, {"conversations_right": name not in wrong}) for name, case in last.items()]


def _difference(first: Scored, second: Scored) -> Scored:
    return [
        (case, difference(before, after))
        for (case, before), (_, after) in zip(first, second, strict=True)
    ]


def _breakdown(scored: Scored) -> Json:
    depths: dict[str, Scored] = defaultdict(list)
    tags: dict[str, Scored] = defaultdict(list)
    for case, scores in scored:
        depths[str(case.depth) if case.depth < _DEEPEST else f"{_DEEPEST}+"].append((case, scores))
        for tag in case.tags:
            tags[tag].append((case, scores))
    return {
        "overall": _estimates(scored),
        "by_depth": {depth: _estimates(depths[depth]) for depth in sorted(depths)},
        "by_tag": {tag: _estimates(tags[tag]) for tag in sorted(tags)},
    }


def _estimates(scored: Sequence[tuple[Case, Mapping[str, float]]]) -> dict[str, Estimate]:
    return estimates([(case.conversation, scores) for case, scores in scored])


def _case(case: Case, scores: Mapping[str, float], result: Result) -> Json:
    shown = asdict(case) | asdict(result) | {"depth": case.depth, "scores": scores}
    return {name: value for name, value in shown.items() if name not in ("history", "passages")}
