"""Brings a restored store up to date with the erasures made since its backup."""

from conversations.governance.erasure import carry_out, finish_interrupted
from conversations.governance.ledger_file import erasures_after
from conversations.governance.leftovers import scrub
from conversations.governance.models import Erasure, LedgerMark
from conversations.imports.jobs import abandon_imports


def replay_erasures() -> int:
    """Returns how many there were. Each moves the store's mark, so none is made twice."""
    abandon_imports()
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
