"""The ways in which a column grants, and how each is narrowed to what the ledger noted."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import ProtectedError

from ragchat.audit.access import Notes


@dataclass
class Ranked:
    """The lower of the two."""

    name: str
    says: str
    order: Sequence[object] = (False, True)  # from the value that grants least

    def read(self, row: Any) -> Any:
        return getattr(row, self.name)

    def narrow(self, row: Any, noted: Any, notes: Notes) -> bool:
        return put(row, self.name, min(self.read(row), noted, key=self.order.index))


@dataclass
class Latest:
    """The noted value, where either of two could do harm."""

    name: str
    says: str = ""

    def read(self, row: Any) -> Any:
        return json.loads(json.dumps(getattr(row, self.name), default=str))

    def narrow(self, row: Any, noted: Any, notes: Notes) -> bool:
        return put(row, self.name, row._meta.get_field(self.name).to_python(noted))


class Common(Latest):
    """Only the items that both lists have. None is a list that has yet to be made."""

    def narrow(self, row: Any, noted: list[str] | None, notes: Notes) -> bool:
        present = self.read(row)
        if noted is None:
            return False
        return put(row, self.name, [each for each in noted if present is None or each in present])


@dataclass
class Related:
    """Only the related rows that both have. While the column `only_if` is false, it means all."""

    name: str
    says: str
    only_if: str = ""

    def read(self, row: Any) -> list[str] | None:
        if self.only_if and not getattr(row, self.only_if):
            return None
        return sorted(map(str, getattr(row, self.name).values_list("pk", flat=True)))

    def narrow(self, row: Any, noted: list[str] | None, notes: Notes) -> bool:
        related, present = getattr(row, self.name), self.read(row)
        if noted is None:
            return False
        if present is None:
            related.set(related.model.objects.filter(pk__in=noted))
            return put(row, self.only_if, True)
        extra = related.filter(pk__in=set(present) - set(noted))
        if not extra:
            return False
        if hasattr(related, "through"):
            related.remove(*extra)
        else:
            extra.delete()
        return True


class Barred(Related):
    """Related rows that take away, so those that either has."""

    def narrow(self, row: Any, noted: list[str] | None, notes: Notes) -> bool:
        related = getattr(row, self.name)
        lacking = related.model.objects.filter(pk__in=set(noted or ()) - set(self.read(row) or ()))
        related.add(*lacking)
        return bool(lacking)


@dataclass
class Unchanged:
    """For a value that the ledger may not hold. It has a mark of it, and another one withdraws."""

    name: str
    says: str
    mark: Callable[[Any], str]  # empty for a value that grants nothing
    withdraw: Callable[[Any], object]

    def read(self, row: Any) -> str:
        return self.mark(getattr(row, self.name))

    def narrow(self, row: Any, noted: str, notes: Notes) -> bool:
        if self.read(row) in ("", noted):
            return False
        self.withdraw(row)
        return True


def deleted(says: str) -> Callable[[Any], str]:
    def delete(row: Any) -> str:
        try:
            row.delete()
        except ProtectedError:  # a collection with documents, which everyone may read by now
            return ""
        return says

    return delete


def put(row: Any, column: str, value: object) -> bool:
    if getattr(row, column) == value:
        return False
    setattr(row, column, value)
    row.save(update_fields=[column])
    return True


def digest(text: str) -> str:
    return text and hashlib.sha256(text.encode()).hexdigest()[:16]
