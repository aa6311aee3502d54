"""Counts, sums and filters a document's tables, exactly and over all their rows."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import accumulate
from statistics import mean
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from conversations.answering.tools.cells import Column
from conversations.answering.tools.mcp_client import ToolFailed
from conversations.answering.tools.rows import Row, Table, as_line, plain, tables_in
from knowledge.search.hits import Hit

_LONGEST_RESULT = 6000  # characters
_MOST_TOTALS = 12
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SUMMARIES: dict[str, Callable[[list[Decimal]], object]] = {
    "sum": sum,
    "average": mean,
    "min": min,
    "max": max,
}


class Condition(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: str
    operator: Literal["=", "!=", "<", "<=", ">", ">=", "contains"] = "="
    value: str


class TableQuery(BaseModel):
    operation: Literal["count", "sum", "average", "min", "max", "rows"]
    column: str = Field("", description="To sum and so on; for rows, to sort by, highest first")
    where: list[Condition] = Field([], max_length=10, description="All must hold")
    group_by: str = ""
    start: int = Field(1, ge=1, description="The row or group to go on from")


def query_tables(passages: Sequence[Hit], query: TableQuery) -> list[tuple[Hit, str]]:
    """A result for each table that has the columns named, with the passage where it begins."""
    named = list(filter(None, [query.column, query.group_by, *(c.column for c in query.where)]))
    fitting = [table for table in tables_in(passages, named) if all(map(table.column, named))]
    if query.operation in _SUMMARIES and not query.column:
        raise ToolFailed("That operation needs a column.")
    if not fitting:
        raise ToolFailed("No table there has those columns. Read its first rows to see them.")
    return [(table.first, "\n".join(_result(table, query))) for table in fitting]


def _result(table: Table, query: TableQuery) -> Iterator[str]:
    rows = table.rows
    for condition in query.where:
        rows = _matching(table, rows, condition)
    where = " and ".join(f"{each.column} {each.operator} {each.value}" for each in query.where)
    yield f"{len(rows)} of the table's {len(table.rows)} rows" + f" have {where}" * bool(where)
    name, column = _column(table, query.column)
    if query.operation == "rows":
        keys = [column.in_order(row.get(name, "")) for row in rows]
        order = sorted(range(len(rows)), key=lambda i: (keys[i] is not None, keys[i]), reverse=True)
        yield from _some_of([as_line(rows[i]) for i in order], query.start)
        return
    groups, group_by = defaultdict(list), table.column(query.group_by) or ""
    for row in rows:
        groups[row.get(group_by, "")].append(row.get(name, ""))
    lines = [
        f"{group_by} {group or '(empty)'}: " * bool(group_by)
        + _summary(query.operation, name, cells, column)
        for group, cells in sorted(groups.items(), key=lambda group: -len(group[1]))
    ]
    yield from _some_of(lines, query.start)
    counted = set(map(id, rows))
    if totals := [row for row in _likely_totals(table, name, column) if id(row) in counted]:
        yield "These were included. If one is a total, filter it out and ask again:"
        yield from (as_line(row)[:200] for row in totals[-_MOST_TOTALS:])


def _column(table: Table, asked: str) -> tuple[str, Column]:
    name = table.column(asked) or ""
    return name, Column([row.get(name, "") for row in table.rows])


def _some_of(lines: list[str], start: int) -> list[str]:
    rest = lines[start - 1 :]
    count = max(sum(size <= _LONGEST_RESULT for size in accumulate(map(len, rest))), 1)
    more = f"Only {count} follow. For the rest, give start={start + count}."
    return [more] * (count < len(rest)) + rest[:count]


def _likely_totals(table: Table, name: str, column: Column) -> Iterator[Row]:
    """The last row, and any whose figure is the sum of those above it."""
    since = whole = Decimal(0)
    count = 0
    for row in table.rows:
        figure = column.figure(row.get(name, ""))
        value = figure.value if figure else Decimal(0)
        if row is table.rows[-1] or (value and count > 1 and value in (since, whole)):
            yield row
            since = Decimal(0)
        else:
            since, whole, count = since + value, whole + value, count + bool(value)


def _matching(table: Table, rows: list[Row], condition: Condition) -> list[Row]:
    (name, column), text = _column(table, condition.column), plain(condition.value)
    if condition.operator == "contains":
        return [row for row in rows if text in plain(row.get(name, ""))]
    compare, wanted = _COMPARISONS[condition.operator], column.wanted(condition.value.strip())
    is_equality = condition.operator in ("=", "!=")
    if wanted is None and column.date_format and not is_equality:
        raise ToolFailed("That column holds dates. Give a whole one, as in 2024-12-31.")

    def holds(cell: str) -> bool:
        if wanted is not None and (value := column.in_order(cell)) is not None:
            return compare(value, wanted)
        return bool(is_equality or (cell and wanted is None)) and compare(plain(cell), text)

    return [row for row in rows if holds(row.get(name, ""))]


def _summary(operation: str, name: str, cells: list[str], column: Column) -> str:
    """Figures in different units are never put together."""
    if operation == "count":
        return f"count {len(cells)}"
    by_unit: dict[str, list[Any]] = defaultdict(list)
    for cell in cells:
        if figure := column.figure(cell):
            by_unit[figure.unit].append(figure.value)
        elif operation in ("min", "max") and (day := column.in_order(cell)):
            by_unit[""].append(day)
    values = [f"{_SUMMARIES[operation](its)} {unit}".strip() for unit, its in by_unit.items()]
    skipped = len(cells) - sum(map(len, by_unit.values()))
    return (
        f"{operation} of {name} {', and apart from that '.join(values) or 'none'}"
        + f" ({skipped} rows have no number)" * bool(skipped)
    )
