"""Takes from a restored store what the ledger says was taken away since its backup."""

from collections import defaultdict
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Model

from knowledge.models import Collection
from knowledge.sources.feeds import pause_feeds
from ragchat.accounts.models import Invitation
from ragchat.accounts.outbox import stop_restored_mail
from ragchat.audit.access import GUARDS, Key, Notes, as_key, note, notes_after, rows_with
from ragchat.audit.models import Store
from ragchat.backup.provider_guards import keep_back

Replayed = dict[str, dict[Key, str]]  # under each heading, the names of rows by their keys


@transaction.atomic
def replay_access(backup_made_at: datetime, backup_ledger_id: str) -> Replayed:
    """After the erasures, or a hold would keep copies of what was erased before it was placed."""
    store = Store.objects.get()
    if not store.is_restoring:
        return {}
    notes = notes_after(store.noted_at, backup_ledger_id)
    replayed: Replayed = defaultdict(dict)
    collections = list(Collection.objects.values_list("pk", flat=True))
    for model in GUARDS:
        _narrow(model, notes, replayed)
    for model in reversed(GUARDS):  # a collection can go once its documents have moved
        _remove(model, notes, replayed)
    keep_back(Collection.objects.exclude(pk__in=collections), notes)
    Invitation.objects.filter(invited_by=None).delete()  # `serve` prints one if there is no admin
    pause_feeds()
    stop_restored_mail()
    Store.objects.update(is_restoring=False, noted_at=notes.until)
    for model in GUARDS:
        # The ledger may say more than is now granted, and an older backup would get that.
        note(model, *(_keys(model) & notes.of(model).keys()), as_of=backup_made_at)
    replayed.pop("", None)
    return replayed


def _narrow(model: type[Model], notes: Notes, replayed: Replayed) -> None:
    guard = GUARDS[model]
    for key, states in notes.of(model).items():
        rows = rows_with(model, [key])
        for state in (each for each in states if each is not None):
            if guard.if_missing and not rows.exists():
                says = guard.if_missing(key, state)
                replayed[says][key] = _name_of(rows.first())
            if (row := rows.first()) is None:
                continue
            for rule in guard.rules:
                if rule.name in state and rule.narrow(row, state[rule.name], notes):
                    replayed[rule.says][key] = _name_of(row)


def _remove(model: type[Model], notes: Notes, replayed: Replayed) -> None:
    if if_gone := GUARDS[model].if_gone:
        for key in _keys(model):
            if notes.is_gone(model, key):
                row = rows_with(model, [key]).get()
                replayed[if_gone(row)][key] = _name_of(row)


def _keys(model: type[Model]) -> set[Key]:
    return set(map(as_key, model._base_manager.values_list(GUARDS[model].key, flat=True)))


def _name_of(row: Any) -> str:
    try:
        return str(attrgetter(GUARDS[type(row)].shown_by)(row))
    except (AttributeError, KeyError):  # there is no row, or it has no name or owner
        return ""
