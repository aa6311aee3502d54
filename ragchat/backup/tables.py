"""Any model's rows as lines of JSON that mean the same to both databases.

Encrypted columns are copied as they are, so no key is needed and nothing is decrypted.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from itertools import islice
from typing import IO, Any

import numpy as np
from django.apps.registry import Apps
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import BinaryField, ExpressionWrapper, F, Model

from knowledge.fields import VectorField
from ragchat.backup.archive import Table

_BATCH = 200
UNFIT = (ValidationError, ValueError, TypeError, AttributeError, OverflowError, RecursionError)


def stored_models(apps: Apps) -> list[type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def dump(model: type[Model], file: IO[bytes]) -> Table:
    fields = _fields(model)
    values = [
        ExpressionWrapper(F(field.attname), BinaryField()) if _is_binary(field) else field.attname
        for field in fields.values()
    ]
    count = 0
    for row in model._base_manager.order_by().values_list(*values).iterator(_BATCH):
        file.write(json.dumps(row, default=_as_text).encode() + b"\n")
        count += 1
    return Table(list(fields), count)


def load(model: type[Model], table: Table, file: IO[bytes]) -> None:
    """Raises one of `UNFIT` if the file does not fit the table."""
    fields, quote = _fields(model), connection.ops.quote_name
    if set(fields) != set(table.columns):
        raise ValueError(f"the columns of {model._meta.label} are not those of its migrations")
    readers = [_reader(fields[column]) for column in table.columns]
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, table.columns))}) "
        f"VALUES ({', '.join(['%s'] * len(readers))})"
    )
    rows = (
        [read(value) for read, value in zip(readers, json.loads(line), strict=True)]
        for line in file
    )
    count = 0
    with connection.cursor() as cursor:
        while batch := list(islice(rows, _BATCH)):
            cursor.executemany(insert, batch)
            count += len(batch)
    if count != table.rows:
        raise ValueError(f"{model._meta.label} has {count} rows, not {table.rows}")


def _fields(model: type[Model]) -> dict[str, Any]:
    fields: list[Any] = list(model._meta.local_concrete_fields)
    return {field.column: field for field in fields if not field.generated}


def _is_binary(field: Any) -> bool:
    return bool(field.get_internal_type() == "BinaryField")


def _as_text(value: object) -> str:
    if isinstance(value, np.ndarray):
        value = value.astype("<f4").tobytes()
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _reader(field: Any) -> Callable[[Any], Any]:
    binary = _is_binary(field)

    def read(value: Any) -> Any:
        if value is None and field.null:
            return None
        if binary:
            return b64decode(value)
        if isinstance(field, VectorField):
            value = np.frombuffer(b64decode(value), "<f4")
        return field.get_db_prep_value(field.to_python(value), connection)

    return read
