from typing import TYPE_CHECKING, Any

import numpy as np
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from pgvector import Vector

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field


class VectorField(_Field):
    """pgvector's type on PostgreSQL, and little-endian float32 bytes on SQLite."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "vector" if connection.vendor == "postgresql" else "blob"

    def get_db_prep_value(
        self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False
    ) -> str | bytes:
        vector = np.asarray(value, "<f4")
        return (
            str(Vector(vector).to_text()) if connection.vendor == "postgresql" else vector.tobytes()
        )

    def from_db_value(self, value: str | bytes, *context: object) -> Any:
        if isinstance(value, str):
            return Vector.from_text(value).to_numpy()
        return np.frombuffer(value, "<f4")
