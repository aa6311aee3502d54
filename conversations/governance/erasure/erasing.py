"""The one way to delete.

- Rows are removed, never hidden, along with what was derived from them. Under a legal hold a
  sealed copy of each is kept where only an export reads it.
- The work is done in bounded transactions. If there are several, the first stores the request, and
  a worker finishes it should this process die. The last commits together with the audit entry.
- The ledger has the ids before anything commits, so that no backup brings the rows back.
- A preview takes the same steps, writes nothing and holds no lock.
- Open sockets are told after each commit, and an answer that was shown what is erased fails.
"""

import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from conversations.governance.anonymity import without_sent_questions
from conversations.governance.erasure import admission, ledger
from conversations.governance.erasure.accounts import rows_of
from conversations.governance.erasure.kinds import remove_rows
from conversations.governance.erasure.ledger import erasures_after
from conversations.governance.erasure.leftovers import scrub
from conversations.governance.erasure.receipts import (
    Receipt,
    clear_bytes_of,
    preview_of,
    receipt_of,
)
from conversations.governance.erasure.removal import Removal
from conversations.governance.erasure.targets import Kind, Target, as_erasure
from conversations.governance.models import Erasure, LedgerMark
from conversations.memory.facts.timeline import drop_facts
from conversations.memory.recall import cache
from conversations.memory.state import lock_memory, note_change
from knowledge.search.indexing import lock_index
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.jobs import claim_next, due, new_lease
from ragchat.base.locks import may_think_for, queued_at

_REDACTING_SECONDS = 45
_erasers = threading.Semaphore(2)


def erase(
    target: Target, actor: User | None, *, preview: bool = False, asked_in: UUID | None = None
) -> Receipt:
    """`asked_in` is the answer that will report this erasure, and so must outlive it."""
    erasure = as_erasure(target)
    erasure.actor_id = actor.pk if actor else None
    if preview:
        with transaction.atomic() if connection.vendor != "sqlite" else ExitStack():
            admission.admit(erasure)
        return preview_of(erasure)
    return receipt_of(erasure, *carry_out(erasure, asked_in))


def finish_interrupted() -> None:
    for erasure in due(Erasure.objects.order_by("requested_at")):
        # Each of its transactions renews the lease.
        if claim := claim_next(Erasure.objects.filter(pk=erasure.pk), is_attempt=False):
            if claim.job.audit_entry is not None:
                clear_bytes_of(claim.job)
            else:
                receipt_of(claim.job, *carry_out(claim.job))


def carry_out(erasure: Erasure, asked_in: UUID | None = None) -> tuple[Removal, int]:
    """Also returns how many rows were found to be left."""
    before = Counter(erasure.erased)
    with ExitStack() as batch:

        def commit() -> None:
            may_think_for()
            if erasure._state.adding:
                admission.note_withdrawal(erasure)
                record("erasure.begun", erasure.actor_id, erasure.subject_id, kind=erasure.kind)
            _save(erasure, before + Counter(removal.counts()))
            batch.close()
            if connection.vendor == "sqlite":
                time.sleep(0.06)  # writers in other processes poll, so they need a gap
            _begin(batch, erasure)

        removal = Removal(commit)
        removal.spared_answer = asked_in
        removal.has_all_marks = erasure._state.adding  # a crash took the earlier ones with it
        _begin(batch, erasure)
        if erasure._state.adding:
            admission.begin(erasure)
        remove_rows(removal, erasure)
        left = _rows_left(erasure, asked_in)
        may_think_for()  # since the audit head, which all need, comes next
        if erasure._state.adding:
            admission.note_withdrawal(erasure)
        counts = before + Counter(removal.counts())
        erasure.audit_entry = _log(erasure, counts)
        admission.note_access(erasure)
        _save(erasure, counts)
    return removal, left


def _log(erasure: Erasure, counts: Counter[str]) -> int:
    """Returns the entry's number, or 0 for the one kind that is anonymous."""
    if erasure.kind == Kind.SENT_QUESTION:
        return 0
    notes = {name: 1 for name in ("held", "hold_lifted", "replayed") if erasure.parts.get(name)}
    details = without_sent_questions(counts) | notes
    return record(erasure.kind, erasure.actor_id, erasure.subject_id, **details)


def _begin(batch: ExitStack, erasure: Erasure) -> None:
    batch.enter_context(queued_at(_erasers))
    batch.enter_context(transaction.atomic())
    lock_index()  # one erasure at a time: two would lock the same turns in different orders
    may_think_for(_REDACTING_SECONDS)
    if (owner_id := erasure.owner_id) and User.objects.filter(pk=owner_id).exists():
        lock_memory(owner_id)
        note_change(owner_id, "facts_version", "removals")
        transaction.on_commit(lambda: drop_facts(owner_id))
        transaction.on_commit(lambda: cache.drop(owner_id))


def _save(erasure: Erasure, counts: Counter[str]) -> None:
    if erasure._state.adding:
        if not erasure.parts.get("replayed"):
            last = LedgerMark.objects.get().at  # clocks differ between machines
            now = timezone.now()
            erasure.requested_at = max(now, last + timedelta(microseconds=1)) if last else now
            ledger.append(erasure)
        LedgerMark.objects.update(at=erasure.requested_at)
    erasure.erased, erasure.lease_until = dict(counts), new_lease()
    erasure.save()


def _rows_left(erasure: Erasure, asked_in: UUID | None) -> int:
    """Looks again from the start, while the locks still keep new rows out."""
    if erasure.kind == Kind.ACCOUNT:
        return rows_of(erasure.subject_id)
    again = Removal()
    again.spared_answer = asked_in
    remove_rows(again, erasure)
    return sum(again.counts().values())


def replay_erasures() -> int:
    """Returns how many there were. Each moves the store's mark, so none is made twice."""
    Erasure.objects.update(lease_until=None)
    finish_interrupted()
    count = 0
    for erasure in erasures_after(LedgerMark.objects.get().at):
        erasure.parts["replayed"] = True
        carry_out(erasure)
        count += 1
    if count:
        scrub(rebuild=True)
        Erasure.objects.exclude(audit_entry=None).delete()
    return count
