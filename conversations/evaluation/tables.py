"""The parts that every kind of report is made of."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from conversations.evaluation.measures import Estimate
from ragchat.base.text import clean_line

Json = dict[str, Any]

_LABEL_WIDTH = 35
_CELL_WIDTH = 31


def shown_settings(changes: Mapping[str, str]) -> dict[str, str]:
    secret = ("_KEY", "_HEADERS")
    return {name: "(hidden)" if name.endswith(secret) else value for name, value in changes.items()}


def opening(report: Json) -> list[str]:
    lines = [report["suite"], report["description"]]
    if other := report.get("compared"):
        changes = " ".join(f"{name}={value}" for name, value in other["settings"].items())
        lines += ["A: as configured", f"B: {changes}"]
    return [clean_line(line) for line in lines if line]


def columns_of(report: Json) -> dict[str, Json]:
    if other := report.get("compared"):
        return {"A": report, "B": other, "B - A": other["difference"]}
    return {"Value (95% interval) count": report}


def runs_of(report: Json) -> dict[str, Json]:
    """Each run, by what its lines begin with."""
    return {"A: ": report, "B: ": report["compared"]} if "compared" in report else {"": report}


def counts(run: Json, labels: Mapping[str, str]) -> Iterator[str]:
    for name, label in labels.items():
        if run[name]:
            yield f"{label}: {', '.join(f'{n} {what}' for what, n in sorted(run[name].items()))}"


def table(title: str, labels: Mapping[str, str], columns: Mapping[str, Json]) -> Iterator[str]:
    yield from ("", row(clean_line(title), list(columns)))
    for name, label in labels.items():
        if any(name in column for column in columns.values()):
            yield row(f"  {label}", [cell(column.get(name)) for column in columns.values()])


def row(label: str, cells: Sequence[str]) -> str:
    return " ".join([label.ljust(_LABEL_WIDTH), *(c.ljust(_CELL_WIDTH) for c in cells)]).rstrip()


def cell(figure: Estimate | int | None) -> str:
    if isinstance(figure, int):
        return f"{figure:,}"
    return "{value:.3f} ({low:.3f}, {high:.3f}) {count}".format(**figure) if figure else "-"
