"""Subqueries that become SQL once, since that takes Django longer than running them takes."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

T = TypeVar("T")


def keys_of(build: Callable[[T], QuerySet[Any]]) -> Callable[[T], RawSQL]:
    """For `__in`. The SQL is kept, and never a row. It must follow from the argument alone."""

    @lru_cache(maxsize=1024)
    def compiled(argument: T) -> RawSQL:
        return RawSQL(*build(argument).values("pk").query.sql_with_params())

    return compiled
