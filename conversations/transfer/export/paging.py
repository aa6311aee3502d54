"""Reads a table a page at a time. No cursor stays open between pages: a long-lived reader would
keep SQLite from truncating its log, and would hold a pooled connection while a client is slow."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet

from ragchat.accounts.models import User

T = TypeVar("T")
Row = dict[str, Any]
PAGE_ROWS = 200


@dataclass(frozen=True)
class Table:
    name: str  # of its file, or of its list inside another table's rows
    model: type[Model]
    belongs_by: str  # the column that points at the person, or at the row that it is inside
    columns: str
    joined: Mapping[str, str] = field(default_factory=dict)  # names for columns of other tables
    parts: tuple["Table", ...] = ()
    finish: Callable[[User, list[Row]], None] | None = None  # changes a page of rows in place
    or_by: str = ""  # a second column that may point at the person
    title: str = ""

    @property
    def lookups(self) -> dict[str, str]:
        return {name: name for name in self.columns.split()} | dict(self.joined)


def pages_of(table: Table, user: User) -> Iterator[list[Row]]:
    theirs = Q(**{table.belongs_by: user.pk}) | Q(**{table.or_by or table.belongs_by: user.pk})
    for page in keyset_pages(table, table.model._default_manager.filter(theirs), "pk"):
        yield completed(table, user, page)


def keyset_pages(table: Table, rows: QuerySet[Any], key: str) -> Iterator[list[Row]]:
    """By key and not by offset, so that a write meanwhile neither repeats nor skips a row."""
    remaining = rows
    while found := _keyed(table, remaining.order_by(key)[:PAGE_ROWS], key):
        yield [row for _, row in found]
        if len(found) < PAGE_ROWS:
            return
        remaining = rows.filter(**{f"{key}__gt": found[-1][0]})


def completed(table: Table, user: User, page: list[Row]) -> list[Row]:
    for part in table.parts:
        ids = {f"{part.belongs_by}__in": [row["id"] for row in page]}
        found = _keyed(part, part.model._default_manager.filter(**ids), part.belongs_by)
        completed(part, user, [row for _, row in found])
        inside = defaultdict(list)
        for parent, row in found:
            inside[parent].append(row)
        is_single = part.model._meta.get_field(part.belongs_by).one_to_one
        for row in page:
            rows = inside[row["id"]]
            row[part.name] = next(iter(rows), None) if is_single else rows
    if table.finish and page:
        table.finish(user, page)
    return page


def in_batches(items: Iterable[T], size: int = PAGE_ROWS) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _keyed(table: Table, rows: QuerySet[Any], key: str) -> list[tuple[Any, Row]]:
    lookups = table.lookups
    return [
        (found[key], {name: found[lookup] for name, lookup in lookups.items()})
        for found in rows.values(*dict.fromkeys([key, *lookups.values()]))
    ]
