"""Walks a list so that each row comes once, however many of them sort alike."""

from typing import Any, TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet

from ragchat.base.errors import Refusal

M = TypeVar("M", bound=Model)


def rows_after(
    rows: QuerySet[M], ordering: str, cursor: str | None, size: int
) -> tuple[list[M], str | None]:
    """One page, and the cursor of the next. A cursor holds though its own row is deleted."""
    field = ordering.removeprefix("-")
    key, beyond = ("pk", "gt") if field == ordering else ("-pk", "lt")
    signer = signing.Signer(salt=f"cursor {rows.model._meta.label} {ordering}")
    if cursor:
        try:
            value, pk = signer.unsign_object(cursor)
        except signing.BadSignature:
            raise Refusal("The cursor is not valid. Follow `next` as it was given.") from None
        is_later = Q((f"{field}__{beyond}", value)) | Q((f"pk__{beyond}", pk))
        rows = rows.filter(is_later, **{f"{field}__{beyond}e": value})
    found = list(rows.order_by(ordering, key)[: size + 1])
    if len(found) <= size:
        return found, None
    last = found[size - 1]
    return found[:size], signer.sign_object([str(getattr(last, field)), str(last.pk)])


def in_one_order(rows: Any) -> Any:
    """For numbered pages. A database may put rows that tie in another order for each page."""
    if not isinstance(rows, QuerySet):
        return rows
    return rows.order_by(*(rows.query.order_by or rows.model._meta.ordering or ()), "pk")
