"""For the queries of every turn. Django takes several times longer to build one than to run it.

    @prepared
    def _own_turns(owner_id: UUID, ids: Sequence[UUID]) -> QuerySet[Turn]:
        return Turn.objects.filter(owner=owner_id, pk__in=ids)

The SQL is kept, and never a row. It must follow from the arguments and today's date alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Any, Generic, TypeVar, TypeVarTuple
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

Arguments = TypeVarTuple("Arguments")
Row = TypeVar("Row")
M = TypeVar("M", bound=Model)

_LISTS = (list, tuple, set, frozenset, dict)
_LIST_STEP = 8  # lists are padded, so that SQLite sees few texts and keeps their plans
_INSERTED_AT_ONCE = 64


@dataclass(frozen=True)
class _Place:
    argument: int


class Prepared(Generic[*Arguments, Row]):
    """Ids, numbers, text, times and lists of those are filled in at each call.

    Anything else makes a statement of its own, so only that may be tested with `if`: a flag, a
    frozen dataclass, None, and whatever is empty. One column is given flat.
    """

    def __init__(self, build: Callable[[*Arguments], QuerySet[Any, Row]]) -> None:
        self.build = build
        self._statement = lru_cache(maxsize=1024)(self._compile)

    def __call__(self, *arguments: *Arguments) -> list[Row]:
        return self._for(arguments).select(arguments)

    def first(self, *arguments: *Arguments) -> Row | None:
        return next(iter(self(*arguments)), None)

    def update(self, *arguments: *Arguments, **values: object) -> int:
        """For a query of one table, and plain values."""
        return self._for(arguments).update(arguments, values)

    def _for(self, arguments: Sequence[Any]) -> "_Statement":
        shape = tuple(_shape_of(number, each) for number, each in enumerate(arguments))
        return self._statement(shape, timezone.localdate())

    def _compile(self, shape: tuple[Any, ...], today: date) -> "_Statement":
        given: Any = [RawSQL("%s", [each]) if isinstance(each, _Place) else each for each in shape]
        return _Statement(self.build(*given))


def prepared(build: Callable[[*Arguments], QuerySet[Any, Row]]) -> Prepared[*Arguments, Row]:
    return Prepared(build)


@prepared
def _by_key(model: type[Model], pk: object) -> QuerySet[Any]:
    return model._default_manager.filter(pk=pk)


def fetch(model: type[M], pk: object) -> M | None:
    return _by_key.first(model, pk)


def change(model: type[Model], pk: object, /, **values: object) -> int:
    return _by_key.update(model, pk, **values)


def insert(
    model: type[Model],
    rows: Iterable[Mapping[str, object]],
    on_conflict: str = "",
    /,
    **shared: object,
) -> None:
    """Like `bulk_create`, with no instances. So, as in an update, people's text comes sealed.

    A default is worked out once, for all the rows.
    """
    database, listed = connections[DEFAULT_DB_ALIAS], list(rows)
    fields = [each for each in model._meta.concrete_fields if each is not model._meta.auto_field]
    columns = ", ".join(f'"{each.column}"' for each in fields)
    places = f"({', '.join(['%s'] * len(fields))})"
    defaults = {each.attname: each.get_default() for each in fields} | shared
    for start in range(0, len(listed), _INSERTED_AT_ONCE):
        some = [{**defaults, **row} for row in listed[start : start + _INSERTED_AT_ONCE]]
        with database.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({columns}) "
                f"VALUES {', '.join([places] * len(some))} {on_conflict}",
                [_saved(each, row[each.attname], database) for row in some for each in fields],
            )


class _Statement:
    def __init__(self, rows: QuerySet[Any, Any]) -> None:
        if rows.query.select_related:
            raise TypeError("A prepared query takes related columns with values_list.")
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self._model, self._is_of_instances = rows.model, rows.query.default_cols
        try:
            self._select = compiler.as_sql()
        except EmptyResultSet:
            self._select = None
            return
        self._where = compiler.compile(compiler.where) if compiler.where else ("TRUE", ())
        self._converters = compiler.get_converters([column for column, *_ in compiler.select])

    def select(self, arguments: Sequence[Any]) -> list[Any]:
        if self._select is None:
            return []
        database = connections[DEFAULT_DB_ALIAS]
        with database.cursor() as cursor:
            cursor.execute(*_filled(self._select, arguments, database))
            columns: list[Sequence[Any]] = list(zip(*cursor.fetchall(), strict=True))
        for place, (converters, column) in self._converters.items() if columns else ():
            for convert in converters:
                columns[place] = [convert(value, column, database) for value in columns[place]]
        if self._is_of_instances:
            names = [each.attname for each in self._model._meta.concrete_fields]
            rows = zip(*columns, strict=True)
            return [self._model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]
        return list(columns[0] if len(columns) == 1 else zip(*columns, strict=True))

    def update(self, arguments: Sequence[Any], values: Mapping[str, object]) -> int:
        if self._select is None:
            return 0
        database, meta = connections[DEFAULT_DB_ALIAS], self._model._meta
        fields = {meta.get_field(name): value for name, value in values.items()}
        changes = ", ".join(f'"{each.column}" = %s' for each in fields)
        where, params = _filled(self._where, arguments, database)
        with database.cursor() as cursor:
            cursor.execute(
                f"UPDATE {meta.db_table} SET {changes} WHERE {where}",
                [*(_saved(*each, database) for each in fields.items()), *params],
            )
            return int(cursor.rowcount)


def _shape_of(number: int, argument: object) -> object:
    if isinstance(argument, Model | QuerySet):  # it could change, and still be the same key
        raise TypeError("A prepared query takes ids, and no rows.")
    if isinstance(argument, _LISTS):
        return _Place(number) if argument else ()
    is_value = isinstance(argument, UUID | int | str | datetime) and argument is not True
    return _Place(number) if is_value and argument else argument


def _filled(
    compiled: tuple[str, Sequence[object]], arguments: Sequence[Any], database: Any
) -> tuple[str, list[Any]]:
    (sql, params), places, values = compiled, [], []
    for param in params:
        if not isinstance(param, _Place):
            given = [param]
        elif isinstance(argument := arguments[param.argument], _LISTS):
            given = [_plain(each, database) for each in argument]
            given += given[-1:] * (-len(given) % _LIST_STEP)
        else:
            given = [_plain(argument, database)]
        places.append(", ".join(["%s"] * len(given)))
        values += given
    return sql.replace("%%", "%%%%") % tuple(places), values


def _plain(value: object, database: Any) -> object:
    if isinstance(value, UUID):
        return value if database.features.has_native_uuid_field else value.hex
    return database.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value


def _saved(field: Any, value: object, database: Any) -> Any:
    if isinstance(value, UUID):  # a foreign key would take four calls to say the same
        return _plain(value, database)
    return field.get_db_prep_save(value, database)
