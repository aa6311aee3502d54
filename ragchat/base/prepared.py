"""Queries that are turned into SQL only once. The ORM takes ten times as long to do that as the
database takes to answer, so the reads that every turn makes are written with `prepared`."""

import json
from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID

from django.db import connections
from django.db.models import Expression, Field, Model, QuerySet

Row = TypeVar("Row")
Arguments = TypeVarTuple("Arguments")

_ARRAYS = {UUID: "uuid[]", int: "bigint[]", str: "text[]"}


def prepared(
    build: Callable[[*Arguments], QuerySet[Any, Row]],
) -> Callable[[*Arguments], list[Row]]:
    """`build` is called with stand-ins, which it can only put into filters. The arguments are ids,
    whole numbers, strings or rows, and for `__in`, lists of one of the first three."""

    @cache
    def compiled(*arrays: str) -> tuple[Any, Any, str, Any]:
        stand_ins: Any = [_StandIn(place, array) for place, array in enumerate(arrays)]
        template = build(*stand_ins)
        compiler = template.query.get_compiler(template.db)
        sql, parameters = compiler.as_sql()
        return template, compiler, sql, parameters

    @wraps(build)
    def fetch(*arguments: *Arguments) -> list[Row]:
        values: tuple[Any, ...] = arguments
        if any(value is None or value == [] for value in values):  # these need other SQL
            return list(build(*arguments))
        arrays = (_ARRAYS[type(value[0])] if isinstance(value, list) else "" for value in values)
        template, first_compiler, sql, parameters = compiled(*arrays)
        rows, compiler = template.all(), copy(first_compiler)
        compiler.connection = connections[rows.db]
        is_sqlite = compiler.connection.vendor == "sqlite"
        bound = [
            _as_parameter(values[each.place], is_sqlite) if isinstance(each, _StandIn) else each
            for each in parameters
        ]
        compiler.as_sql = lambda: (sql, bound)
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)

    return fetch


class _StandIn(Expression):
    def __init__(self, place: int, array: str) -> None:
        super().__init__(Field())
        self.place, self.array = place, array

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        if not self.array:
            return "%s", [self]
        if connection.vendor == "sqlite":
            return "(SELECT value FROM json_each(%s))", [self]
        return f"(SELECT unnest(%s::{self.array}))", [self]


def _as_parameter(value: Any, is_sqlite: bool) -> Any:
    value = value.pk if isinstance(value, Model) else value
    if is_sqlite and isinstance(value, list):
        return json.dumps(value, default=lambda each: each.hex)
    return value.hex if is_sqlite and isinstance(value, UUID) else value
