"""The one way to store imported conversations. The caller holds the person's memory lock.

A reader gives each row its id. What is here already under that id is left as it is, so a second
import adds only what is new.
"""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Max

from conversations.history.conversations import MAX_TITLE_LENGTH, lock_conversations, title_from
from conversations.memory.branches import show_branch_through
from conversations.memory.models import Consent, Learning, MemoryState
from conversations.memory.state import request_work
from conversations.models import Conversation, ImportedTurn, Turn
from conversations.transfer.imports.unremembered import keep_out_of_memory
from ragchat.base.notices import conversation_group, notify_on_commit
from ragchat.base.text import clean_line

MAX_MESSAGE_LENGTH = 200_000
MAX_LABEL_LENGTH = 500  # of an id or a name
BATCH = 250
PAUSE_SECONDS = 0.03  # between batches: SQLite has one writer, and keeps no queue for the others


@dataclass(frozen=True)
class Message:
    turn: Turn  # with no owner, conversation or number yet
    labels: Mapping[str, str] | None  # the fields of its ImportedTurn
    consent: str = Consent.ON  # under which memory could read it there
    state: str = Learning.State.DUE  # what memory had made of it there


@dataclass(frozen=True)
class Transcript:
    """A conversation, or the next part of one. A message comes after its parent."""

    conversation: Conversation  # as it is to be stored if it is new, but for its owner
    messages: Sequence[Message] = ()
    head: UUID | None = None
    titled_from: UUID | None = None
    # Where the branch shown here ends in another turn, the person has carried on, and it stays.
    turns_there: Container[UUID] = ()


@dataclass
class Added:
    conversations: set[UUID] = field(default_factory=set)
    turns: list[Turn] = field(default_factory=list)
    forked: set[UUID] = field(default_factory=set)  # those that `settle_branches` must see


def transcript_of(pk: UUID, title: str, messages: list[Message], head: UUID | None) -> Transcript:
    """For a format in which only the messages have dates."""
    conversation = Conversation(pk=pk, title=clean_line(title)[:MAX_TITLE_LENGTH])
    turns, titled_from = [message.turn for message in messages], None
    if turns:
        conversation.created_at = min(turn.created_at for turn in turns)
        conversation.updated_at = max(turn.created_at for turn in turns)
        if not conversation.title:
            conversation.title, titled_from = title_from(turns[0].content), turns[0].pk
    return Transcript(conversation, messages, head, titled_from, {turn.pk for turn in turns})


def store_transcripts(state: MemoryState, transcripts: Sequence[Transcript]) -> Added:
    added = add_transcripts(state, transcripts)
    settle_branches(list(added.forked))
    grown = {turn.conversation_id for turn in added.turns}
    request_work(list(grown))
    for pk in grown - added.conversations:
        notify_on_commit(conversation_group(pk), "turns.erased")
    return added


def add_transcripts(state: MemoryState, transcripts: Sequence[Transcript]) -> Added:
    named = Conversation.objects.filter(pk__in=[each.conversation.pk for each in transcripts])
    known = {each.pk: each for each in lock_conversations(named.filter(owner=state.pk))}
    stored = Turn.objects.filter(conversation__in=known)
    numbers = Counter(dict(stored.values_list("conversation").annotate(Max("number"))))
    offered = [m.turn.pk for t in transcripts if t.conversation.pk in known for m in t.messages]
    here = set(stored.filter(pk__in=offered).values_list("conversation", "pk"))

    added, conversations, messages = Added(), dict(known), []
    for transcript in transcripts:
        pk = transcript.conversation.pk
        conversation = conversations.setdefault(pk, transcript.conversation)
        conversation.owner_id = state.pk
        if transcript.conversation.kept_out_of_memory and not conversation.kept_out_of_memory:
            keep_out_of_memory(conversation)
        new = [each for each in transcript.messages if (pk, each.turn.pk) not in here]
        for turn in (each.turn for each in new):
            numbers[pk] += 1
            turn.owner_id, turn.conversation, turn.number = state.pk, conversation, numbers[pk]
            here.add((pk, turn.pk))
            added.turns.append(turn)
        if new and not _carry_on(conversation, transcript, [each.turn for each in new]):
            added.forked.add(pk)
        messages += new
    added.conversations = conversations.keys() - known.keys()

    # Conversations and turns point at each other, which is checked only at the commit.
    Conversation.objects.bulk_create(
        (c for c in conversations.values() if c.pk not in known), BATCH
    )
    for pk in {turn.conversation_id for turn in added.turns} - added.conversations:
        known[pk].save(update_fields=["head", "titled_from", "updated_at"])
    Turn.objects.bulk_create(added.turns, BATCH)
    ImportedTurn.objects.bulk_create(
        (ImportedTurn(turn=m.turn, owner_id=state.pk, **m.labels) for m in messages if m.labels),
        BATCH,
    )
    Learning.objects.bulk_create(filter(None, (_learning(m, state) for m in messages)), BATCH)
    return added


def settle_branches(conversation_ids: Sequence[UUID]) -> None:
    """The branch must end at a leaf, or no arrow would lead to what lies below it."""
    for each in lock_conversations(Conversation.objects.filter(pk__in=conversation_ids)):
        show_branch_through(each.pk, each.owner_id, each.head_id)


def _carry_on(conversation: Conversation, there: Transcript, new: list[Turn]) -> bool:
    """Whether the new turns simply lengthen the branch that is shown."""
    line = [conversation.head_id, *(turn.pk for turn in new)]
    if conversation.head_id is None or conversation.head_id in there.turns_there:
        conversation.head_id = there.head
    if there.titled_from in line[1:] and there.conversation.title == conversation.title:
        conversation.titled_from_id = there.titled_from
    conversation.updated_at = max(conversation.updated_at, there.conversation.updated_at)
    return line == [*(turn.parent_id for turn in new), conversation.head_id]


def _learning(message: Message, state: MemoryState) -> Learning | None:
    """The more guarded of the consent given there and the consent given here."""
    turn = message.turn
    if message.state in (Learning.State.FORGOTTEN, Learning.State.PRIVATE):
        return Learning(turn=turn, owner_id=state.pk, consent=Consent.OFF, state=message.state)
    if message.consent == Consent.OFF or not state.is_active or not turn.conversation.feeds_memory:
        return None
    consent = state.consent if message.consent == Consent.ON else Consent.REVIEW
    return Learning(turn=turn, owner_id=state.pk, consent=consent)
