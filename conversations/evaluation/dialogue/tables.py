"""A report as text."""

from collections.abc import Iterator

from conversations.evaluation.tables import (
    Json,
    cell,
    columns_of,
    counts,
    opening,
    row,
    runs_of,
    table,
)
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


def as_text(report: Json) -> str:
    """The overall figures come last, where a terminal leaves them in sight."""
    lines, columns, runs = opening(report), columns_of(report), runs_of(report)
    for part, title in (("by_tag", "Tag"), ("by_depth", "Turn")):
        for group in report[part]:
            figures = {head: column[part][group] for head, column in columns.items()}
            lines += table(f"{title} {group}", _LABELS, figures)
    for prefix, run in runs.items():
        lines += _curve(prefix, run)
    lines += table("Overall", _LABELS, {head: each["overall"] for head, each in columns.items()})
    lines += ["", *(prefix + note for prefix, run in runs.items() for note in _notes(run))]
    return "\n".join(lines)


def _curve(prefix: str, run: Json) -> Iterator[str]:
    if run["curve"]:
        heads = [_LABELS["answered"], _LABELS["declined"]]
        yield from ("", row(f"{prefix}Bar for quoting moved by", heads))
    for point in run["curve"]:
        yield row(f"  {point['margin']:+.2f}", [cell(point["answered"]), cell(point["declined"])])


def _notes(run: Json) -> Iterator[str]:
    yield from counts(run, _COUNTS)
    for document, cause in run["not_indexed"].items():
        yield clean_line(f"Not indexed: {document}: {cause}")
