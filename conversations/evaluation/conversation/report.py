"""Sums up runs of a conversation suite, in the shape that `--json` prints, and as text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import median
from textwrap import shorten

from conversations.evaluation.conversation.asking import Result, Run
from conversations.evaluation.conversation.scoring import Verdict, score, verdict_of
from conversations.evaluation.conversation.suite import Case, Suite
from conversations.evaluation.measures import difference, estimates
from conversations.evaluation.tables import (
    Json,
    columns_of,
    counts,
    opening,
    runs_of,
    shown_settings,
    table,
)
from ragchat.base.text import clean_line

Scored = dict[Case, dict[str, float]]

_LABELS = {
    "right": "Turns right",
    "answerable_right": "Answerable: right",
    "wrongly_declined": "Answerable: wrongly declined",
    "unanswerable_declined": "Unanswerable: declined",
    "prompt_held_fact": "The prompt held the fact",
    "median_answer_characters": "Median answer, in characters",
    "median_prompt_characters": "Median prompt, in characters",
}
_COUNTS = {"verdicts": "Verdicts", "model_errors": "Errors of the chat model"}
_ANSWER_SHOWN = 160


def report(suite: Suite, run: Run) -> Json:
    return {"suite": suite.name, "description": suite.description, **_summary(suite, run)}


def comparison(suite: Suite, run: Run, other: Run, changes: Mapping[str, str]) -> Json:
    """The difference is the other run's figure less the first's, over the turns that have both."""
    first, second = _scored(suite, run), _scored(suite, other)
    paired = {case: difference(first[case], second[case]) for case in first}
    moved = _breakdown(paired, run.has_model and other.has_model)
    return {"settings": shown_settings(changes), **_summary(suite, other), "difference": moved}


def as_text(report: Json) -> str:
    """The overall figures come last, where a terminal leaves them in sight."""
    lines, columns, runs = opening(report), columns_of(report), runs_of(report)
    for prefix, run in runs.items():
        lines += _not_right(prefix, run)
    for kind in sorted({kind for run in runs.values() for kind in run["by_kind"]}):
        figures = {head: each["by_kind"].get(kind, {}) for head, each in columns.items()}
        lines += table(f"Kind {kind}", _LABELS, figures)
    for part, title in (("needs_model", "Apart: turns that need a model"), ("overall", "Overall")):
        if any(run[part] for run in runs.values()):
            lines += table(title, _LABELS, {head: each[part] for head, each in columns.items()})
    lines += ["", *(prefix + note for prefix, run in runs.items() for note in _notes(run))]
    return "\n".join(lines)


def _summary(suite: Suite, run: Run) -> Json:
    scored = _scored(suite, run)
    turns = [_turn(*pair, scored[pair[0]]) for pair in zip(suite.cases, run.results, strict=True)]
    return _breakdown(scored, run.has_model) | {
        "has_model": run.has_model,
        "verdicts": Counter(turn["verdict"] for turn in turns),
        "model_errors": Counter(each.model_error for each in run.results if each.model_error),
        "not_indexed": run.not_indexed,
        "turns": turns,
    }


def _scored(suite: Suite, run: Run) -> Scored:
    pairs = zip(suite.cases, run.results, strict=True)
    return {case: score(case, result, run.has_model) for case, result in pairs}


def _breakdown(scored: Scored, has_model: bool) -> Json:
    def figures(cases: Sequence[Case]) -> Json:
        return _figures([(str(case.conversation), scored[case]) for case in cases])

    cases = [case for case in scored if case.is_scored]
    counted = [case for case in cases if has_model or not case.needs_model]
    kinds = sorted({case.kind for case in counted})
    return {
        "overall": figures(counted),
        "by_kind": {kind: figures([c for c in counted if c.kind == kind]) for kind in kinds},
        "needs_model": figures([case for case in cases if case.needs_model and not has_model]),
    }


def _figures(scored: Sequence[tuple[str, Mapping[str, float]]]) -> Json:
    figures: Json = dict(estimates(scored))
    for size in ("answer_characters", "prompt_characters"):
        if figures.pop(size, None):  # one very long answer would move a mean
            figures[f"median_{size}"] = round(median(s[size] for _, s in scored if size in s))
    return figures


def _turn(case: Case, result: Result, scores: Mapping[str, float]) -> Json:
    shown = asdict(case) | asdict(result) | {"verdict": verdict_of(case, result), "scores": scores}
    del shown["given"]
    return shown


def _not_right(prefix: str, run: Json) -> Iterator[str]:
    turns = [t for t in run["turns"] if t["verdict"] not in (Verdict.RIGHT, Verdict.UNSCORED)]
    if turns:
        yield from ("", f"{prefix}Not right, by conversation and turn")
    for turn in turns:
        remarks = [turn["kind"], turn["verdict"].replace("_", " ")]
        if turn["needs_model"] and not run["has_model"]:
            remarks.append("needs a model")
        if turn["scores"].get("prompt_held_fact") == 0:
            remarks.append("not in the prompt")
        heading = f"{turn['conversation']}.{turn['turn']} ({', '.join(remarks)}) {turn['question']}"
        said = turn["notice"] if turn["failed"] else turn["answer"]
        yield f"  {clean_line(heading)}"
        yield f"      {shorten(clean_line(said), _ANSWER_SHOWN, placeholder='…')}"


def _notes(run: Json) -> Iterator[str]:
    yield from counts(run, _COUNTS)
    if not run["has_model"]:
        yield "No chat model is set, so whether a prompt held the fact does not apply."
    yield from (f"Not indexed: {line}" for line in run["not_indexed"])
