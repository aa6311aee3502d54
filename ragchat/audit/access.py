"""Notes in the ledger what each row grants, so that no restore gives back what was taken away.

`ragchat/backup/guards.py` lists the tables and columns. Whatever changes one calls `note`. A new
row needs none, as no earlier backup has it, unless its guard has `if_missing`.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Protocol

from django.db import transaction
from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from ragchat.audit import ledger
from ragchat.audit.log import lock_head
from ragchat.audit.models import Store

State = dict[str, Any]  # by the name of each rule
Key = str | None

_AT_ONCE = 200


class Rule(Protocol):
    name: str
    says: str  # what a restore lists it under

    def read(self, row: Any) -> Any: ...

    def narrow(self, row: Any, noted: Any, notes: "Notes") -> bool:
        """Makes the row grant no more than was noted. Returns whether that changed it."""


@dataclass(frozen=True)
class Guard:
    """Each hook returns what to list its work under, or nothing if it did none."""

    rules: Sequence[Rule] = ()
    if_gone: Callable[[Any], str] | None = None  # the backup has the row, and the store did not
    if_missing: Callable[[Any, State], str] | None = None  # the other way round; it takes the key
    key: str = "pk"
    among: Q = field(default_factory=Q)  # the only rows of a large table that are worth a note
    shown_by: str = ""  # the attribute that names a row in the list


GUARDS: dict[type[Model], Guard] = {}


@dataclass
class Notes:
    """For each row: its last state that is known to have been committed, and any noted later."""

    states: dict[str, dict[Key, list[State | None]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    complete: set[str] = field(default_factory=set)  # tables that had no rows but those
    until: datetime = field(default_factory=timezone.now)  # no line is later

    def of(self, model: type[Model]) -> dict[Key, list[State | None]]:
        return self.states[model._meta.label]

    def is_gone(self, model: type[Model], key: Key) -> bool:
        states = self.of(model).get(key)
        return model._meta.label in self.complete if states is None else None in states


@dataclass(frozen=True)
class _Line:
    at: datetime
    id: str = ""
    table: str = ""
    rows: Sequence[tuple[Key, State | None]] = ()
    all_of: str = ""  # the id of the store, if these were all its rows
    committed: str = ""  # the id of an earlier line
    gap: bool = False  # that the ledger may lack what happened before


def note(model: type[Model], *keys: object, as_of: datetime | None = None) -> None:
    """Call it after the change, beside `record`.

    With `as_of`, it binds only older backups, and adds to the earlier notes instead of ending them.
    """
    for start in range(0, len(keys), _AT_ONCE):
        _write(model, [as_key(key) for key in keys[start : start + _AT_ONCE]], as_of)


def note_everything() -> None:
    for model in GUARDS:
        _write(model, None, None)


def note_gap() -> None:
    ledger.append(ledger.ACCESS, {"at": timezone.now(), "gap": True})


def last_gap() -> datetime | None:
    return max((line.at for line in _lines() if line.gap), default=None)


def notes_after(moment: datetime | None, store_id: str) -> Notes:
    """A line is written before its commit, so one with no confirmation can only take away."""
    lines, notes = _lines(), Notes()
    committed = {line.committed for line in lines}
    notes.until = max([notes.until, *(line.at for line in lines)])
    for line in (each for each in lines if each.table and (not moment or each.at > moment)):
        states = notes.states[line.table]
        if line.all_of not in ("", store_id):
            continue
        if line.all_of and line.id in committed:
            notes.complete.add(line.table)
            states.clear()
        for key, state in line.rows:
            states[key] = [state] if line.id in committed else [*states.get(key, ()), state]
    return notes


def rows_with(model: type[Model], keys: Sequence[Key]) -> QuerySet[Any]:
    column = GUARDS[model].key
    named = Q((f"{column}__in", [key for key in keys if key is not None]))
    return model._base_manager.filter(named | Q((column, None)) if None in keys else named)


def as_key(value: object) -> Key:
    return None if value is None else str(value)


@transaction.atomic(savepoint=False)
def _write(model: type[Model], keys: list[Key] | None, as_of: datetime | None) -> None:
    """With no keys, every row."""
    lock_head()  # so that lines are in the order of the commits
    store, guard = Store.objects.get(), GUARDS[model]
    if store.is_restoring:
        return
    states: dict[Key, State | None] = dict.fromkeys(keys or ())
    rows = model._base_manager.filter(guard.among) if keys is None else rows_with(model, keys)
    for row in rows.iterator():
        states[as_key(getattr(row, guard.key))] = {r.name: r.read(row) for r in guard.rules}
    at = as_of or timezone.now()
    if not as_of:
        if store.noted_at:  # clocks differ between machines
            at = max(at, store.noted_at + timedelta(microseconds=1))
        Store.objects.update(noted_at=at)
    line = {"at": at, "id": secrets.token_hex(8), "table": model._meta.label}
    whole = {"all_of": store.ledger_id} if keys is None else {}
    ledger.write_ahead(ledger.ACCESS, line | whole | {"rows": list(states.items())})
    if not as_of:
        confirmation = {"at": at, "committed": line["id"]}
        transaction.on_commit(lambda: ledger.append(ledger.ACCESS, confirmation), robust=True)


def _lines() -> list[_Line]:
    return list(ledger.read_lines(ledger.ACCESS, _parse))


def _parse(line: dict[str, Any]) -> _Line:
    return _Line(at=datetime.fromisoformat(line.pop("at")), **line)
