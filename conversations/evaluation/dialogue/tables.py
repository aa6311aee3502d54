"""A report as text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from conversations.evaluation.dialogue.report import Json
from conversations.evaluation.measures import Estimate
from ragchat.base.text import clean_line

_LABELS = {
    "ndcg_at_5": "nDCG@5",
    "recall_at_5": "Recall@5",
    "answered": "With gold: answered",
    "contains": "Holds the expected words",
    "declined": "Unanswerable: declined",
    "asked_back": "Underspecified: asked back",
    "gate_passed": "With gold: passed to a model",
    "gate_stopped": "Unanswerable: kept from a model",
    "faithfulness": "Faithfulness",
    "relevancy": "Relevancy",
    "right": "Cases right",
    "conversations_right": "Conversations right throughout",
}
_COUNTS = {
    "outcomes": "Outcomes",
    "rewrites": "Rewrites",
    "model_errors": "Errors of the chat model",
    "unusable_verdicts": "Unusable replies of the judge",
}
_LABEL_WIDTH = 35
_CELL_WIDTH = 31


def as_text(report: Json) -> str:
    """The overall figures come last, where a terminal leaves them in sight."""
    runs, columns, heads = {"": report}, [report], ["Value (95% interval) count"]
    lines = [report["suite"], report["description"]]
    if other := report.get("compared"):
        runs, columns = {"A: ": report, "B: ": other}, [report, other, other["difference"]]
        heads = ["A", "B", "B - A"]
        changes = " ".join(f"{name}={value}" for name, value in other["settings"].items())
        lines += ["A: as configured", f"B: {changes}"]
    lines = [clean_line(line) for line in lines if line]
    for part, title in (("by_tag", "Tag"), ("by_depth", "Turn")):
        for group in report[part]:
            figures = [column[part][group] for column in columns]
            lines += _table(clean_line(f"{title} {group}"), heads, figures)
    for prefix, run in runs.items():
        lines += _curve(prefix, run)
    lines += _table("Overall", heads, [column["overall"] for column in columns])
    lines += ["", *(prefix + note for prefix, run in runs.items() for note in _notes(run))]
    return "\n".join(lines)


def _table(title: str, heads: Sequence[str], columns: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    yield from ("", _row(title, heads))
    for name, label in _LABELS.items():
        if any(name in column for column in columns):
            yield _row(f"  {label}", [_cell(column.get(name)) for column in columns])


def _curve(prefix: str, run: Json) -> Iterator[str]:
    if run["curve"]:
        heads = [_LABELS["answered"], _LABELS["declined"]]
        yield from ("", _row(f"{prefix}Bar for quoting moved by", heads))
    for point in run["curve"]:
        yield _row(
            f"  {point['margin']:+.2f}", [_cell(point["answered"]), _cell(point["declined"])]
        )


def _notes(run: Json) -> Iterator[str]:
    for name, label in _COUNTS.items():
        if run[name]:
            yield f"{label}: {', '.join(f'{n} {what}' for what, n in sorted(run[name].items()))}"
    for document, cause in run["not_indexed"].items():
        yield clean_line(f"Not indexed: {document}: {cause}")


def _row(label: str, cells: Sequence[str]) -> str:
    return " ".join([label.ljust(_LABEL_WIDTH), *(c.ljust(_CELL_WIDTH) for c in cells)]).rstrip()


def _cell(figure: Estimate | None) -> str:
    return "{value:.3f} ({low:.3f}, {high:.3f}) {count}".format(**figure) if figure else "-"
