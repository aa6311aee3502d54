"""Walks from a turn back to the start of its conversation."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db import connection
from django.db.models import Q

from conversations.history.standing import as_their_owner_reads
from conversations.models import Conversation, Turn


def branch_ids(last: UUID | None, limit: int = 2**31 - 1) -> list[UUID]:
    """The latest `limit` turns of the branch that ends with `last`, oldest first."""
    if last is None:
        return []
    key = Turn._meta.pk
    with connection.cursor() as cursor:
        cursor.execute(
            """WITH RECURSIVE branch (id, parent_id, steps) AS (
                   SELECT id, parent_id, 1 FROM conversations_turn WHERE id = %s
                   UNION ALL
                   SELECT turn.id, turn.parent_id, steps + 1 FROM branch
                   JOIN conversations_turn turn ON turn.id = branch.parent_id WHERE steps < %s
               ) SELECT id FROM branch ORDER BY steps DESC""",
            [key.get_db_prep_value(last, connection), limit],
        )
        return [key.to_python(row[0]) for row in cursor.fetchall()]


def turns_among(ids: Sequence[UUID]) -> list[Turn]:
    """Oldest first, and as their owner may read them."""
    turns = Turn.objects.filter(pk__in=ids).order_by("number")
    return as_their_owner_reads(list(turns))


def versions_of(conversation: Conversation, shown: Sequence[Turn]) -> dict[UUID, list[UUID]]:
    """For each of these turns where the tree forks: it and its siblings, oldest first."""
    others: dict[UUID | None, list[tuple[int, UUID]]] = defaultdict(list)
    parents = {turn.parent_id for turn in shown}
    is_sibling = Q(parent__in=parents - {None})
    if None in parents:
        is_sibling |= Q(parent=None, conversation=conversation)
    siblings = Turn.objects.filter(is_sibling, off_branch=True)
    for parent, number, pk in siblings.values_list("parent", "number", "pk"):
        others[parent].append((number, pk))
    return {
        turn.pk: [pk for _, pk in sorted({*others[turn.parent_id], (turn.number, turn.pk)})]
        for turn in shown
        if turn.parent_id in others
    }
