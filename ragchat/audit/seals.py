"""The seals of the log, and the keys that made them."""

import hmac
import json
from bisect import bisect_left
from collections.abc import Iterator

from cryptography.exceptions import InvalidTag

from ragchat.audit.models import AuditEntry, AuditHead, RetiredKey
from ragchat.base.keys import derive, fingerprint, master_key, unwrap, wrap

_PURPOSE = "audit log"
RESTORED = "store.restored"
BATCH = 1000


class BrokenLog(Exception):
    pass


class Keys:
    """Which key sealed which entry."""

    def __init__(self) -> None:
        retired = list(RetiredKey.objects.order_by("last_number"))
        self._ends = [key.last_number for key in retired]
        self._keys = [*map(_unwrapped, retired), current_key()]

    def of(self, number: int) -> bytes:
        return self._keys[bisect_left(self._ends, number)]


def current_key() -> bytes:
    return derive(master_key(), _PURPOSE)


def entry_seal(key: bytes, entry: AuditEntry, previous: str) -> str:
    at = entry.at.isoformat(timespec="microseconds")
    what = [entry.action, entry.actor_id, entry.subject_id, entry.details]
    return _seal(key, [previous, entry.number, at, *what])


def anchor_seal(key: bytes, head: AuditHead) -> str:
    return _seal(key, ["purged", head.purged_number, head.purged_seal])


def same(seal: str, expected: str) -> bool:
    return hmac.compare_digest(seal.encode(), expected.encode())


def retire_key(head: AuditHead, new_master: str) -> None:
    """Keeps the entries so far verifiable under the new master key. The caller locks the head."""
    keys = {key.last_number: _unwrapped(key) for key in RetiredKey.objects.all()}
    keys.setdefault(head.number, current_key())
    for last_number, key in keys.items():
        RetiredKey(last_number, wrap(new_master, _wrapping(last_number), key)).save()
    if same(head.anchor, anchor_seal(current_key(), head)):  # a forged one stays wrong
        head.anchor = anchor_seal(derive(new_master, _PURPOSE), head)
    head.key_fingerprint = fingerprint(new_master)
    head.save()


def _unwrapped(key: RetiredKey) -> bytes:
    try:
        return unwrap(master_key(), _wrapping(key.last_number), bytes(key.wrapped))
    except (InvalidTag, ValueError):
        raise BrokenLog(f"The key of the entries up to {key.last_number} was altered.") from None


def _wrapping(last_number: int) -> str:
    # With the number in it, a retired key cannot be made to vouch for later entries.
    return f"audit key up to {last_number}"


def _seal(key: bytes, fields: list[object]) -> str:
    message = json.dumps(fields, default=str, sort_keys=True).encode()
    return hmac.new(key, message, "sha256").hexdigest()


def sound_entries(head: AuditHead) -> Iterator[AuditEntry]:
    """Raises BrokenLog on reaching the first fault."""
    number, seal, keys = head.purged_number, head.purged_seal, Keys()
    if (number or seal) and not same(head.anchor, anchor_seal(current_key(), head)):
        raise BrokenLog(f"Entry {number} is missing, and retention did not remove it.")
    entries = AuditEntry.objects.order_by("number")
    if stray := entries.filter(number__lte=number).first():
        raise BrokenLog(f"Entry {stray.number} does not belong in the log.")
    while batch := list(entries.filter(number__gt=number)[:BATCH]):
        for entry in batch:
            if entry.number != number + 1 and not _accounts_for_gap(entry, number):
                raise BrokenLog(f"Entry {number + 1} is missing.")
            if not same(entry.seal, entry_seal(keys.of(entry.number), entry, seal)):
                raise BrokenLog(f"Entry {entry.number} was altered.")
            number, seal = entry.number, entry.seal
            yield entry


def _accounts_for_gap(entry: AuditEntry, last: int) -> bool:
    """A restore's entry says how many were written after the backup, and so were lost."""
    if entry.action != RESTORED or not isinstance(entry.details, dict):
        return False
    return entry.details.get("entries_lost") == entry.number - last - 1
