"""Counts, sums and filters a document's tables, exactly and over all their rows.

The rows are read back from the passages, where each is a line of "Header: value; Header: value".
"""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import mean
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from conversations.answering.tools.mcp_client import ToolFailed
from knowledge.search.hits import Hit

Row = dict[str, str]

_FIELD = re.compile(r"(?:^|; )([^;:\n]{1,120}): ")
_NUMBER = re.compile(r"(?P<sign>[-−(]?)\D{0,4}?(?P<minus>[-−]?)(?P<digits>\d[\d.,'’ ]*)\D{0,8}")
_DECIMAL_COMMA = re.compile(r",(?:\d{1,2}|\d{4,})(?![\d.,])|\.\d{3}[.,]\d")
_MOST_LINES = 200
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


@dataclass
class Table:
    first: Hit  # the passage in which it begins
    columns: dict[str, None] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def column(self, name: str) -> str | None:
        return next((each for each in self.columns if _plain(each) == _plain(name)), None)

    def numbers(self, column: str) -> Callable[[str], Decimal | None]:
        """Whether "1.250" is over a thousand can be told only from the rest of its column."""
        has_commas = any(_DECIMAL_COMMA.search(row.get(column, "")) for row in self.rows)
        return lambda text: _number(text, "," if has_commas else ".")


def query_tables(passages: Sequence[Hit], query: TableQuery) -> list[tuple[Hit, str]]:
    """A result for each table that has the columns named, with the passage where it begins."""
    tables = tables_in(passages)
    named = [query.column, query.group_by, *(each.column for each in query.where)]
    fitting = [table for table in tables if all(map(table.column, filter(None, named)))]
    if query.operation in _SUMMARIES and not query.column:
        raise ToolFailed("That operation needs a column.")
    if not fitting:
        raise ToolFailed("No table there has those columns. Read its first rows to see them.")
    return [(table.first, "\n".join(_result(table, query))) for table in fitting]


def tables_in(passages: Sequence[Hit]) -> list[Table]:
    """A table ends with its heading, or where rows have none of its columns."""
    tables: list[Table] = []
    for hit in passages:
        for line in hit.text.splitlines():
            table = tables[-1] if tables and tables[-1].first.heading == hit.heading else None
            row = _row(line, table)
            if table and row.keys() & table.columns.keys():
                if line == hit.text and _carries_on(table.rows[-1], row):
                    row = _joined(table.rows.pop(), row)
            elif len(row) > 1:
                tables.append(table := Table(hit))
            else:
                continue
            table.columns |= dict.fromkeys(row)
            table.rows.append(row)
    return tables


def _row(line: str, table: Table | None) -> Row:
    """A value may hold "; note: " itself. A column that is known cannot be mistaken for that."""
    row: Row = {}
    _, *pieces = _FIELD.split(line)
    for name, value in zip(pieces[::2], pieces[1::2], strict=True):
        is_text = table and row and name not in table.columns and name[:1].islower()
        if name in row or (is_text and not any(each[:1].islower() for each in row)):
            row[next(reversed(row))] += f"; {name}: {value}"
        else:
            row[name] = value
    return row


def _carries_on(before: Row, part: Row) -> bool:
    """A row that is too long for a passage is cut, and each part repeats its first field."""
    (key, *_), (own_key, *others) = before.items(), part.items()
    repeated = [name for name, _ in others if name in before]
    is_cut_field = repeated == [next(reversed(before))] and len(before[repeated[0]]) > 200
    return key == own_key and (not repeated or is_cut_field) and len(str(before)) > 200


def _joined(before: Row, part: Row) -> Row:
    _, *rest = part.items()
    return before | {name: f"{before.get(name, '')} {value}".strip() for name, value in rest}


def _result(table: Table, query: TableQuery) -> Iterator[str]:
    rows = table.rows
    for condition in query.where:
        rows = _matching(table, rows, condition)
    where = " and ".join(f"{each.column} {each.operator} {each.value}" for each in query.where)
    yield f"{len(rows)} of the table's {len(table.rows)} rows" + f" have {where}" * bool(where)
    column = table.column(query.column) or ""
    number = table.numbers(column)
    if query.operation == "rows":
        rows = sorted(rows, key=lambda row: number(row.get(column, "")) or 0, reverse=True)
        lines = list(map(_line, rows))
    else:
        groups, group_by = defaultdict(list), table.column(query.group_by) or ""
        for row in rows:
            groups[row.get(group_by, "")].append(row.get(column, ""))
        lines = [
            f"{group_by} {name or '(empty)'}: " * bool(group_by)
            + _summary(query.operation, column, cells, number)
            for name, cells in sorted(groups.items(), key=lambda group: -len(group[1]))
        ]
        if rows and rows[-1] is table.rows[-1]:
            lines.append(f"This includes the last row, which may be a total: {_line(rows[-1])}")
    yield from [f"The first {_MOST_LINES} follow."] * (len(lines) > _MOST_LINES)
    yield from lines[:_MOST_LINES]


def _matching(table: Table, rows: list[Row], condition: Condition) -> list[Row]:
    column, wanted = table.column(condition.column) or "", _plain(condition.value)
    if condition.operator == "contains":
        return [row for row in rows if wanted in _plain(row.get(column, ""))]
    compare, number = _COMPARISONS[condition.operator], table.numbers(column)
    is_figure = re.fullmatch(r"-?\d+(?:\.\d+)?", wanted)

    def holds(cell: str) -> bool:
        if is_figure and (figure := number(cell)) is not None:
            return compare(figure, Decimal(wanted))
        is_comparable = condition.operator in ("=", "!=") or (cell and not is_figure)
        return bool(is_comparable) and compare(_plain(cell), wanted)

    return [row for row in rows if holds(row.get(column, ""))]


def _summary(
    operation: str, column: str, cells: list[str], number: Callable[[str], Decimal | None]
) -> str:
    if operation == "count":
        return f"count {len(cells)}"
    figures = [figure for figure in map(number, cells) if figure is not None]
    if not figures and operation in ("min", "max") and any(cells):  # such as dates
        return (
            f"{operation} of {column} {(min if operation == 'min' else max)(filter(None, cells))}"
        )
    value = _SUMMARIES[operation](figures) if figures else "none"
    skipped = len(cells) - len(figures)
    return f"{operation} of {column} {value}" + f" ({skipped} rows have no number)" * bool(skipped)


def _number(text: str, point: str) -> Decimal | None:
    if not (found := _NUMBER.fullmatch(text)):
        return None
    whole, *fraction = found["digits"].strip("., ").split(point)
    if len(fraction) > 1 or not "".join(fraction or "0").isdecimal():
        return None
    sign = "-" * bool(found["sign"] or found["minus"])
    return Decimal(".".join([sign + re.sub(r"\D", "", whole), *fraction]))


def _line(row: Row) -> str:
    return "; ".join(f"{name}: {value}" for name, value in row.items())


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
