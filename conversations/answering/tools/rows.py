"""Reads tables back from passages, where each row is a line of "Header: value; Header: value"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge.search.hits import Hit

Row = dict[str, str]


@dataclass
class Table:
    first: Hit  # the passage in which it begins
    columns: dict[str, None] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def column(self, name: str) -> str | None:
        return next((each for each in self.columns if plain(each) == plain(name)), None)


def tables_in(passages: Sequence[Hit], names: Sequence[str]) -> list[Table]:
    """`names` are columns that are expected, since one with a colon cannot be told otherwise."""
    odd = [re.escape(name) for name in names if re.search("[:;]", name)]
    fields = re.compile(f"(?:^|; )({'|'.join([*odd, '[^;:]{1,120}'])}): ", re.IGNORECASE)
    tables: list[Table] = []
    table, after_a_gap = None, False
    for hit in passages:
        if table and (table.first.document_id, table.first.heading) != (
            hit.document_id,
            hit.heading,
        ):
            table = None
        for line in hit.text.splitlines():
            row = _row(fields.split(line)[1:], table)
            has_new = not table or bool(row.keys() - table.columns.keys())
            if table and row.keys() & table.columns.keys() and not (after_a_gap and has_new):
                if line == hit.text and _carries_on(table.rows[-1], row):
                    row = _joined(table.rows.pop(), row)
            elif len(row) > 1 or (row and not (table and len(table.columns) > 1)):
                tables.append(table := Table(hit))
            else:
                after_a_gap = True
                continue
            after_a_gap = False
            table.columns |= dict.fromkeys(row)
            table.rows.append(row)
    return [table for table in tables if len(table.columns) > 1]


def as_line(row: Row) -> str:
    return "; ".join(f"{name}: {value}" for name, value in row.items())


def plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _row(pieces: list[str], table: Table | None) -> Row:
    """A value may hold "; note: " itself. A column that is known cannot be mistaken for that."""
    row: Row = {}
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
