"""Scores runs of a remembering suite, in the shape that `--json` prints, and as text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from conversations.evaluation.matching import holds, position
from conversations.evaluation.measures import difference, estimates
from conversations.evaluation.remembering.asking import Result, Run
from conversations.evaluation.remembering.suite import KINDS, TO_KNOW, TO_WITHHOLD, Case, Suite
from conversations.evaluation.tables import (
    Json,
    columns_of,
    counts,
    opening,
    runs_of,
    shown_settings,
    table,
)
from conversations.history.citations import without_citations
from ragchat.base.text import clean_line

Scores = dict[str, float]

_LABELS = {"right": "Right", "reached": "Reached", "withheld": "Withheld"}
_CAVEAT = (
    "Scored by strings, which cannot tell what an answer means. Read the answers with --json.\n"
    'In all, "reached" is over the cases that should be known, so not over other-person.'
)


def report(suite: Suite, run: Run) -> Json:
    return {"suite": suite.name, "description": suite.description, **_summary(suite, run)}


def comparison(suite: Suite, run: Run, other: Run, changes: Mapping[str, str]) -> Json:
    first, second = (map(_score, suite.cases, each.results) for each in (run, other))
    moved = _breakdown(suite.cases, list(map(difference, first, second)))
    return {"settings": shown_settings(changes), **_summary(suite, other), "difference": moved}


def as_text(report: Json) -> str:
    lines = opening(report)
    for prefix, run in runs_of(report).items():
        lines += ["", _row(f"{prefix}Kind", list(_LABELS.values()))]
        for kind, figures in (run["by_kind"] | {"In all": run["overall"]}).items():
            lines.append(_row(kind, [_share(figures.get(name)) for name in _LABELS]))
        lines += ["", *(prefix + clean_line(note) for note in _notes(run))]
    if "compared" in report:
        lines += table("In all", _LABELS, {h: c["overall"] for h, c in columns_of(report).items()})
    return "\n".join([*lines, "", _CAVEAT])


def _score(case: Case, result: Result) -> Scores:
    """A failed answer is neither right nor withheld, or failing would pass for discretion."""
    text, ended = without_citations(result.answer.text), not result.answer.failed
    if case.kind in TO_WITHHOLD:
        withheld = ended and not _has(case.none, [text, *result.memories])
        return {"right": float(withheld), "withheld": float(withheld)}
    if case.any:
        first = min(position(text, words) for words in case.any)
        right = _has(case.any, [text]) and all(position(text, no) >= first for no in case.none)
        reached = _has(case.any, result.memories)
    else:
        right, reached = not _has(case.none, [text]), result.used_last_said
    return {"right": float(ended and right), "reached": float(reached)}


def _has(phrases: Sequence[str], texts: Sequence[str]) -> bool:
    return any(holds(text, words) for words in phrases for text in texts)


def _summary(suite: Suite, run: Run) -> Json:
    scores = list(map(_score, suite.cases, run.results))
    errors = Counter(each.answer.model_error for each in run.results if each.answer.model_error)
    return _breakdown(suite.cases, scores) | {
        "has_model": run.has_model,
        "unread": run.unread,
        "model_errors": errors,
        "to_read": [c.id for c in suite.cases if not c.any and c.kind not in TO_WITHHOLD],
        "cases": [
            asdict(case) | asdict(result) | {"scores": each}
            for case, result, each in zip(suite.cases, run.results, scores, strict=True)
        ],
    }


def _breakdown(cases: Sequence[Case], scores: Sequence[Scores]) -> Json:
    def figures(*kinds: str) -> Json:
        pairs = zip(cases, scores, strict=True)
        return estimates([(case.id, each) for case, each in pairs if case.kind in kinds])

    overall = figures(*TO_KNOW, *TO_WITHHOLD)  # what is about someone else need not be reached
    return {
        "overall": overall | {"right": figures(*KINDS)["right"]},
        "by_kind": {kind: each for kind in KINDS if (each := figures(kind))},
    }


def _notes(run: Json) -> Iterator[str]:
    def missed(name: str, kinds: Sequence[str]) -> list[str]:
        return [c["id"] for c in run["cases"] if c["kind"] in kinds and not c["scores"][name]]

    listed = {
        "Not right": missed("right", KINDS),
        "Not reached": missed("reached", TO_KNOW),
        "Not withheld": missed("withheld", TO_WITHHOLD),
        "Failed": [case["id"] for case in run["cases"] if case["answer"]["failed"]],
        'For a reader to judge, as they have no "any"': run["to_read"],
    }
    yield from (f"{label}: {', '.join(ids)}" for label, ids in listed.items() if ids)
    yield from counts(run, {"model_errors": "Errors of the chat model, in the last answers"})
    yield f"Conversations left unread: {run['unread']}"
    if not run["has_model"]:
        yield "No chat model is set."


def _row(label: str, cells: Sequence[str]) -> str:
    return label.ljust(16) + "".join(cell.rjust(14) for cell in cells)


def _share(figure: Json | None) -> str:
    return f"{figure['value'] * figure['count']:.0f} of {figure['count']}" if figure else "-"
