"""Keeps a question that was sent to the team from being traced to its sender.

Sending one and taking it back are not logged: even a nameless entry would sit beside its sender's
sign-in. The first release did log them, and those entries are sealed, so they are only withheld.
"""

from collections.abc import Mapping
from typing import TypeVar

from django.db.models import QuerySet

from ragchat.audit.models import AuditEntry

T = TypeVar("T")


def shown_entries() -> QuerySet[AuditEntry]:
    return AuditEntry.objects.exclude(action__in=["question.sent", "question.taken_back"])


def without_sent_questions(counts: Mapping[str, T]) -> dict[str, T]:
    """For an erasure's counts, wherever others read them."""
    return {kind: count for kind, count in counts.items() if kind != "sent_questions"}
