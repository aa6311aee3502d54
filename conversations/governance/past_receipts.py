"""Receipts that are opened again. Each lasts as long as its audit entry."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from conversations.governance.anonymity import without_sent_questions
from conversations.governance.erasure.receipts import Receipt, note_from
from conversations.governance.erasure.targets import Kind
from conversations.governance.models import ErasureCheck
from ragchat.accounts.models import User
from ragchat.audit.models import AuditEntry

_WHAT: dict[str, str] = {
    Kind.TURN: "A message",
    Kind.ALL_TURNS: "Every message of a conversation",
    Kind.CONVERSATION: "A conversation",
    Kind.PROJECT: "A project",
    Kind.MEMORIES: "Chosen memories",
    Kind.ALL_MEMORY: "All memory",
    Kind.EXPIRED: "What was past its time",
    Kind.ACCOUNT: "The account and all its data",
    Kind.CLOSED_ACCOUNT: "The account, closed under a hold",
    Kind.HOLD: "What was deleted under a hold",
    Kind.DOCUMENT: "A document",
    Kind.OUTDATED_ANSWERS: "Answers from a document’s earlier versions",
    Kind.ATTACHMENT: "An attached file",
    Kind.RATING: "A rating",
    Kind.SHARE: "A shared link",
}
_NOT_COUNTS = ("held", "hold_lifted", "replayed")


@dataclass(frozen=True)
class PastReceipt:
    entry: AuditEntry
    what: str
    owner_id: UUID | None
    counts: list[tuple[str, int]]
    receipt: Receipt


def erasure_entries() -> QuerySet[AuditEntry]:
    """Newest first."""
    return AuditEntry.objects.filter(action__in=_WHAT).select_related("found").order_by("-number")


def erasure_entries_of(user: User) -> QuerySet[AuditEntry]:
    """What was erased of theirs, by anyone, and the documents that they erased."""
    theirs = ErasureCheck.objects.filter(owner=user).values("entry")
    return erasure_entries().filter(Q(actor_id=user.pk) | Q(pk__in=theirs))


def reopen(entry: AuditEntry) -> PastReceipt:
    """One from before checks were kept, or replayed by a restore, has only its counts."""
    found: ErasureCheck | None = getattr(entry, "found", None)
    erased = {kind: count for kind, count in entry.details.items() if kind not in _NOT_COUNTS}
    leftovers, note = (found.leftovers, note_from(found.remarks)) if found else (None, "")
    receipt = Receipt(erased, entry.number, "held" in entry.details, (), leftovers, note)
    owner_id = found.owner_id if found else None
    return PastReceipt(entry, _WHAT[entry.action], owner_id, labelled(erased), receipt)


def labelled(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    shown = sorted(without_sent_questions(counts).items())
    return [(kind.replace("_", " "), count) for kind, count in shown if count]
