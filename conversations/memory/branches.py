"""Moves a conversation from one branch to another, and its memory with it."""

from collections.abc import Sequence
from uuid import UUID

from conversations.history.conversations import find_conversation, follow_title
from conversations.memory.models import FactSource, RecallEntry, Summary
from conversations.memory.state import lock_memory, note_change, request_work
from conversations.models import Conversation, Turn
from ragchat.accounts.models import User

_AT_ONCE = 500


def lock_tree(user: User, conversation_id: UUID) -> Conversation:
    """A move changes memory, whose lock comes first."""
    find_conversation(user, conversation_id)
    lock_memory(user.pk)
    return find_conversation(user, conversation_id, lock=True)


def end_branch_at(conversation_id: UUID, owner_id: UUID, head: UUID | None) -> None:
    """For a turn that is about to get a new child. The caller holds both locks."""
    _Tree(conversation_id, owner_id).show(head)


def show_branch_through(conversation_id: UUID, owner_id: UUID, turn_id: UUID | None) -> None:
    """The newest such branch, or with None the newest of all. The caller holds both locks."""
    tree = _Tree(conversation_id, owner_id)
    tree.show(tree.newest_below(turn_id))


class _Tree:
    def __init__(self, conversation_id: UUID, owner_id: UUID) -> None:
        self._conversation_id, self._owner_id = conversation_id, owner_id
        turns = Turn.objects.filter(conversation=conversation_id).order_by("number")
        rows = list(turns.values_list("pk", "parent", "off_branch"))
        self._parents = {pk: parent for pk, parent, _ in rows}
        self._shown = {pk for pk, _, off_branch in rows if not off_branch}

    def newest_below(self, top: UUID | None) -> UUID | None:
        newest, below = top, {top}
        for pk, parent in self._parents.items():  # a parent comes before its children
            if parent in below:
                below.add(pk)
                newest = pk
        return newest

    def show(self, head: UUID | None) -> None:
        Conversation.objects.filter(pk=self._conversation_id).update(head=head)
        branch, first = set(), None
        while head:
            branch.add(head)
            first, head = head, self._parents[head]
        self._mark(list(self._shown - branch), off_branch=True)
        self._mark(list(branch - self._shown), off_branch=False)
        if first and first not in self._shown:
            follow_title(self._conversation_id)
        if branch != self._shown:
            self._renew_summary(has_grown=not branch <= self._shown)

    def _mark(self, turn_ids: Sequence[UUID], off_branch: bool) -> None:
        for start in range(0, len(turn_ids), _AT_ONCE):
            some = turn_ids[start : start + _AT_ONCE]
            Turn.objects.filter(pk__in=some).update(off_branch=off_branch)
            if FactSource.objects.filter(turn__in=some).exists():
                note_change(self._owner_id, "facts_version")
            if RecallEntry.objects.filter(turn__in=some).exists():
                note_change(self._owner_id, "removals")

    def _renew_summary(self, has_grown: bool) -> None:
        """One that ends before the fork is true of both branches, and stays."""
        astray = Summary.objects.filter(pk=self._conversation_id, last_turn__off_branch=True)
        if astray.delete()[0] or has_grown:
            request_work([self._conversation_id])
