"""Brings in conversations from elsewhere: all of them, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from conversations.history.conversations import MAX_TITLE_LENGTH, title_from
from conversations.memory.state import allow_learning, lock_memory, request_work
from conversations.models import Conversation, ImportedTurn, Turn
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Refusal, SignedOut, TooLarge
from ragchat.base.text import clean_line, clean_text

MAX_MEGABYTES = 50
MAX_CONVERSATIONS = 20_000
MAX_MESSAGES = 50_000  # SQLite has one writer, and the others wait only so long
MAX_MESSAGE_LENGTH = 200_000
MAX_LABEL_LENGTH = 500  # of an id or a name

_YEARS = range(1900, 3000)
_BATCH = 500
_IN_PARTS = "Send them in several requests."


@dataclass(frozen=True)
class Message:
    external_id: str
    role: str
    name: str
    content: str
    created_at: datetime


@dataclass(frozen=True)
class Transcript:
    title: str
    messages: list[Message]
    skipped: int  # empty and system messages


@dataclass(frozen=True)
class Imported:
    conversation_ids: list[UUID]
    messages: int
    skipped: int


def import_conversations(user: User, conversations: object) -> Imported:
    """Takes the list as the route does, and checks all of it before anything is stored."""
    transcripts = read_transcripts(conversations)
    try:
        return _store(user, transcripts)
    except IntegrityError:
        raise SignedOut("This account was deleted.") from None


def read_transcripts(conversations: object) -> list[Transcript]:
    if not isinstance(conversations, list):
        raise Refusal('"conversations" must be a list.')
    if len(conversations) > MAX_CONVERSATIONS:
        raise TooLarge(f"There are over {MAX_CONVERSATIONS:,} conversations. {_IN_PARTS}")
    transcripts, room = [], MAX_MESSAGES
    for number, conversation in enumerate(conversations, 1):
        transcripts.append(_transcript(conversation, f"Conversation {number}", room))
        room -= len(transcripts[-1].messages) + transcripts[-1].skipped
    return transcripts


def _transcript(value: object, place: str, room: int) -> Transcript:
    fields = _object(value, place)
    given = fields.get("messages")
    if not isinstance(given, list):
        raise Refusal(f'{place}: "messages" must be a list.')
    if len(given) > room:
        raise TooLarge(f"There are over {MAX_MESSAGES:,} messages. {_IN_PARTS}")
    messages: list[Message] = []
    for number, each in enumerate(given, 1):
        undated = messages[-1].created_at if messages else timezone.now()
        if message := _message(each, f"{place}, message {number}", undated):
            messages.append(message)
    title = clean_line(_text(fields, "title", place, MAX_MESSAGE_LENGTH))[:MAX_TITLE_LENGTH]
    return Transcript(title, messages, len(given) - len(messages))


def _message(value: object, place: str, undated: datetime) -> Message | None:
    fields = _object(value, place)
    role = fields.get("role")
    if role == "system":
        return None
    if role not in ("user", "assistant"):
        raise Refusal(f'{place}: "role" must be user, assistant or system.')
    if "content" not in fields:
        raise Refusal(f'{place}: "content" is missing.')
    content = _text(fields, "content", place, MAX_MESSAGE_LENGTH).strip()
    if not content:
        return None
    time = _text(fields, "created_at", place).strip()
    return Message(
        external_id=str(fields["id"])
        if type(fields.get("id")) is int
        else _text(fields, "id", place),
        role=role,
        name=clean_line(_text(fields, "name", place)),
        content=content,
        created_at=_time(time, place) if time else undated,
    )


def _object(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Refusal(f"{place} must be a JSON object, in braces.")
    return value


def _text(
    fields: Mapping[str, object], name: str, place: str, limit: int = MAX_LABEL_LENGTH
) -> str:
    value = fields.get(name)
    if value is not None and not isinstance(value, str):
        raise Refusal(f'{place}: "{name}" must be text.')
    if value and len(value) > limit:
        raise Refusal(f'{place}: "{name}" is over {limit:,} characters.')
    return clean_text(value or "")


def _time(text: str, place: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = None
    if time is None or time.year not in _YEARS:
        raise Refusal(f'{place}: "created_at" must be a time such as 2025-03-14T09:30:00Z.')
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _store(user: User, transcripts: Sequence[Transcript]) -> Imported:
    built = [_rows(user, transcript) for transcript in transcripts]
    turns = [turn for _, its_turns in built for turn in its_turns]
    messages = (message for transcript in transcripts for message in transcript.messages)
    labels = [
        ImportedTurn(turn_id=turn.pk, owner_id=user.pk, external_id=m.external_id, speaker=m.name)
        for turn, m in zip(turns, messages, strict=True)
    ]
    with transaction.atomic():
        state = lock_memory(user.pk)
        # Conversations and turns point at each other, which is checked only at the commit.
        Conversation.objects.bulk_create([conversation for conversation, _ in built], _BATCH)
        Turn.objects.bulk_create(turns, _BATCH)
        ImportedTurn.objects.bulk_create(labels, _BATCH)
        allow_learning(state, [turn.pk for turn in turns])
        request_work([conversation.pk for conversation, its_turns in built if its_turns])
        record(
            "conversations.imported", user.pk, user.pk, conversations=len(built), turns=len(turns)
        )
    skipped = sum(transcript.skipped for transcript in transcripts)
    return Imported([conversation.pk for conversation, _ in built], len(turns), skipped)


def _rows(user: User, transcript: Transcript) -> tuple[Conversation, list[Turn]]:
    conversation, turns = Conversation(owner_id=user.pk, title=transcript.title), []
    for number, message in enumerate(transcript.messages, 1):
        turn = Turn(
            conversation_id=conversation.pk,
            owner_id=user.pk,
            parent_id=conversation.head_id,
            number=number,
            role=message.role,
            content=message.content,
            created_at=message.created_at,
        )
        turns.append(turn)
        conversation.head_id = turn.pk
    if turns:
        conversation.created_at = min(turn.created_at for turn in turns)
        conversation.updated_at = max(turn.created_at for turn in turns)
        if not conversation.title:
            conversation.title = title_from(turns[0].content)
            conversation.titled_from_id = turns[0].pk
    return conversation, turns
