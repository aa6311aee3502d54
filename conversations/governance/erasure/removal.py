"""The hands of an erasure: every row that it deletes or rewrites passes through here.

So a preview counts exactly what would go, and a legal hold keeps a copy of it, whatever the table.
"""

import json
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from django.db import connection, models
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.expressions import Combinable
from django.db.models.functions import Substr

from conversations.governance.models import HeldRow, Hold
from conversations.governance.policies import POLICIES
from conversations.history.conversations import lock_conversations
from conversations.memory.models import Fact, RecallEntry
from conversations.models import (
    AttachmentPassage,
    Basis,
    Conversation,
    Picture,
    Project,
    Tombstone,
    Turn,
)
from ragchat.accounts.fields import EncryptedBytes, EncryptedText

M = TypeVar("M", bound=models.Model)

ROWS_AT_ONCE = 500
MARK_BYTES = 29  # a sealed value's header and nonce, which no other value shares
_MOST_MARKS = 5000
_NEVER_HELD = (HeldRow, RecallEntry, AttachmentPassage, Picture)


@dataclass(frozen=True)
class Redaction:
    conversation_id: UUID
    turn_id: UUID
    sentences: tuple[str, ...]


class Removal:
    def __init__(self, commit: Callable[[], None] | None = None) -> None:
        """`commit` ends the transaction and begins the next. Without it, this is a preview."""
        self._commit = commit
        self.is_preview = commit is None
        self.spared_answer: UUID | None = None  # the one in flight that asked for the erasure
        self.erased = Counter[str]()
        self.redactions: dict[UUID, Redaction] = {}
        self.marks: set[bytes] = set()  # how to know the removed ciphertext in a SQLite file
        self.has_all_marks = True
        self._previewed: dict[str, list[QuerySet[Any]]] = defaultdict(list)

    def batches(self, rows: QuerySet[M]) -> Iterator[QuerySet[M]]:
        """The caller removes each batch from `rows`. A short one shares its transaction."""
        if self.is_preview:
            yield rows.order_by()
            return
        while ids := list(rows.values_list("pk", flat=True)[:ROWS_AT_ONCE]):
            yield rows.model._base_manager.filter(pk__in=ids)
            if len(ids) == ROWS_AT_ONCE:
                self.commit()

    def commit(self) -> None:
        if self._commit:
            self._commit()

    def lock(self, conversations: QuerySet[Conversation]) -> None:
        """An answer in flight takes this lock too, so it cannot add to a turn that is going."""
        if not self.is_preview:
            lock_conversations(conversations.only("pk"))

    def delete(self, rows: QuerySet[Any]) -> None:
        if self.is_preview:
            for each in _with_cascades(rows):
                if kind := POLICIES[each.model._meta.label].counted_as:
                    self._previewed[kind].append(each.order_by().values("pk"))
            return
        ids = list(rows.values_list("pk", flat=True))
        for start in range(0, len(ids), ROWS_AT_ONCE):
            some = rows.model._base_manager.filter(pk__in=ids[start : start + ROWS_AT_ONCE])
            self._look_last(*_with_cascades(some))
            _leave_tombstones(some)
            for label, count in some.only("pk").delete()[1].items():
                if kind := POLICIES[label].counted_as:
                    self.erased[kind] += count

    def delete_all(self, rows: QuerySet[Any]) -> None:
        for batch in self.batches(rows):
            self.delete(batch)

    def rewrite(self, rows: QuerySet[Any], kind: str, **changes: object) -> None:
        """For a change that takes words away. With no `kind`, it is not counted."""
        if not self.is_preview:
            self._look_last(rows, changing=changes)
            self.erased[kind] += rows.update(**changes)
        elif kind:
            self._previewed[kind].append(rows.order_by().values("pk"))

    def counts(self) -> dict[str, int]:
        counts = self.erased + Counter(redacted_answers=len(self.redactions))
        for kind, each in self._previewed.items():
            counts[kind] += _count_distinct(each)
        return {kind: count for kind, count in counts.items() if kind and count}

    def _look_last(self, *going: QuerySet[Any], changing: Container[str] | None = None) -> None:
        any_hold = Hold.objects.exists()
        for rows in going:
            columns = _encrypted_columns(rows.model)
            is_worth_keeping = columns or rows.model is Basis  # which says who may read the copies
            if any_hold and is_worth_keeping and rows.model not in _NEVER_HELD:
                _keep_copies(rows.filter(owner__hold__isnull=False))
            columns = [name for name in columns if changing is None or name in changing]
            self.has_all_marks &= len(self.marks) < _MOST_MARKS
            if columns and connection.vendor == "sqlite" and len(self.marks) < _MOST_MARKS:
                starts = [
                    Substr(c, 1, MARK_BYTES, output_field=models.BinaryField()) for c in columns
                ]
                self.marks.update(bytes(mark) for row in rows.values_list(*starts) for mark in row)


def outside(going: QuerySet[Any], column: str = "pk") -> Combinable:
    """Asks row by row, since listing all that is going, for each batch of it, is quadratic."""
    return ~Exists(going.filter(pk=OuterRef(column)))


def _with_cascades(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    yield rows
    relations: Any = get_candidate_relations_to_delete(rows.model._meta)
    for relation in relations:
        if relation.on_delete is models.CASCADE:
            belonging = {f"{relation.field.name}__in": rows.order_by().values("pk")}
            yield from _with_cascades(relation.related_model._base_manager.filter(**belonging))


def _count_distinct(ids: list[QuerySet[Any]]) -> int:
    if len(ids) <= 100:  # well within SQLite's limit on the parts of a union
        return (ids[0].union(*ids[1:]) if ids[1:] else ids[0].distinct()).count()
    return len({row["pk"] for each in ids for row in each})


def _encrypted_columns(model: type[models.Model]) -> list[str]:
    fields = model._meta.fields
    return [field.name for field in fields if isinstance(field, EncryptedText | EncryptedBytes)]


def _leave_tombstones(rows: QuerySet[Any]) -> None:
    """An import derives its rows' ids, which makes them UUIDs of version 5."""
    if rows.model in (Project, Conversation, Turn, Fact):
        found = rows.values_list("pk", "owner")
        imported = (Tombstone(pk, owner) for pk, owner in found if pk.version == 5)
        Tombstone.objects.bulk_create(imported, ignore_conflicts=True)


def _keep_copies(rows: QuerySet[Any]) -> None:
    table = rows.model._meta.label
    HeldRow.objects.bulk_create(
        HeldRow(owner_id=row["owner_id"], table=table, content=json.dumps(row, default=_as_text))
        for row in rows.values()
    )


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)
