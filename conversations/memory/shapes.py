"""Facts as clients see them."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from conversations.memory.state import state_of
from conversations.memory.timeline import KnownFact, all_facts
from ragchat.accounts.models import User


def describe_facts(user: User, fact_ids: Collection[UUID]) -> list[dict[str, Any]]:
    facts = all_facts(state_of(user.pk))
    return [describe_fact(fact) for fact in reversed(facts) if fact.row.pk in fact_ids]


def describe_fact(fact: KnownFact) -> dict[str, Any]:
    row = fact.row
    project = None if None in fact.scopes else min(filter(None, fact.scopes))
    return {
        "id": str(row.pk),
        "text": row.text,
        "status": fact.status,
        "sources": [str(origin.turn) for origin in fact.origins],
        "origins": [
            {
                "turn": str(origin.turn),
                "conversation": str(origin.conversation),
                "quote": origin.quote,
                "said_at": _moment(origin.said_at),
            }
            for origin in fact.origins
        ],
        "pinned": row.pinned,
        "core": row.core,
        "sensitive": row.sensitive,
        "by_hand": row.by_hand,
        "project": project and str(project),
        "held_from": _moment(fact.times[0]),
        "held_until": _moment(fact.held_until),
        "expires_at": _moment(row.expires_at),
    }


def _moment(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None
