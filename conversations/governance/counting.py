"""What a receipt calls each kind of row."""

from collections import Counter
from typing import Any

from django.db.models import QuerySet

_KINDS = {
    "accounts.ApiToken": "tokens",
    "accounts.Invitation": "invitations",
    "accounts.Membership": "memberships",
    "accounts.User": "accounts",
    "accounts.UserKey": "keys",
    "conversations.Conversation": "conversations",
    "conversations.Project": "projects",
    "conversations.SentQuestion": "sent_questions",
    "conversations.Source": "sources",
    "conversations.Trace": "traces",
    "conversations.Turn": "turns",
    "memory.Fact": "facts",
    "memory.RecallEntry": "recall_entries",
    "memory.Summary": "summaries",
    "sessions.Session": "sessions",
}


def delete_counted(rows: QuerySet[Any]) -> Counter[str]:
    _, counts = rows.delete()
    return Counter({_KINDS[label]: count for label, count in counts.items() if label in _KINDS})
