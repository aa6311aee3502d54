"""Stores a conversation from elsewhere. Each id here follows from the id there and the importer,
so a second import finds what the first one added."""

from collections.abc import Mapping
from uuid import UUID, uuid5

from conversations.history.conversations import title_from
from conversations.memory.branches import show_branch_through
from conversations.memory.models import MemoryState
from conversations.memory.state import allow_learning, request_work
from conversations.models import Conversation, ImportedTurn, Turn
from conversations.transfer.imports.trees import Tree
from ragchat.base.notices import conversation_group, notify_on_commit
from ragchat.base.text import clean_text

_BATCH = 250


def store_tree(state: MemoryState, tree: Tree) -> tuple[bool, int]:
    """Whether the conversation is new, and how many turns are. The caller holds the memory lock."""
    pk = _id_within(state.pk, tree.id)
    known = Conversation.objects.select_for_update(no_key=True).filter(pk=pk).first()
    rows = list(known.turns.values_list("pk", "parent", "number")) if known else []
    parents: dict[UUID, UUID | None] = {turn_id: parent for turn_id, parent, _ in rows}
    messages = [each for each in tree.messages if _id_within(pk, each.id) not in parents]
    if not messages:
        return False, 0
    turns = [
        Turn(
            pk=_id_within(pk, message.id),
            owner_id=state.pk,
            conversation_id=pk,
            parent_id=_id_within(pk, message.parent) if message.parent else None,
            number=number,
            role=message.role,
            content=message.content,
            created_at=message.created_at,
        )
        for number, message in enumerate(messages, max((row[2] for row in rows), default=0) + 1)
    ]
    conversation = known or _new_conversation(pk, tree, turns)
    conversation.updated_at = max(conversation.updated_at, *(turn.created_at for turn in turns))
    parents |= {turn.pk: turn.parent_id for turn in turns}
    _show_branch(conversation, _id_within(pk, tree.head or ""), parents, turns)
    # Conversations and turns point at each other, which is checked only at the commit.
    conversation.save(force_insert=not known)
    Turn.objects.bulk_create(turns, _BATCH)
    if known or any(turn.off_branch for turn in turns):
        # The branch must end at a leaf, or no arrow would lead to what lies below it.
        show_branch_through(pk, state.pk, conversation.head_id)
    labels = (
        ImportedTurn(turn=turn, owner_id=state.pk, external_id=clean_text(message.id))
        for turn, message in zip(turns, messages, strict=True)
    )
    ImportedTurn.objects.bulk_create(labels, _BATCH)
    allow_learning(state, [turn.pk for turn in turns])
    request_work([pk])
    if known:
        notify_on_commit(conversation_group(pk), "turns.erased")
    return not known, len(turns)


def _id_within(parent: UUID, external_id: str) -> UUID:
    return uuid5(parent, ascii(external_id))


def _new_conversation(pk: UUID, tree: Tree, turns: list[Turn]) -> Conversation:
    began = min(turn.created_at for turn in turns)
    return Conversation(
        pk=pk,
        owner_id=turns[0].owner_id,
        title=tree.title or title_from(turns[0].content),
        titled_from_id=None if tree.title else turns[0].pk,
        created_at=began,
        updated_at=began,
    )


def _show_branch(
    conversation: Conversation, head: UUID, parents: Mapping[UUID, UUID | None], new: list[Turn]
) -> None:
    """The one that was shown there, if it carries on from the one that is shown here."""
    branch = [head]
    while parent := parents[branch[-1]]:
        branch.append(parent)
    shown: set[UUID] = set()
    if conversation.head_id is None or conversation.head_id in branch:
        conversation.head_id, shown = head, set(branch)
    for turn in new:
        turn.off_branch = turn.pk not in shown
