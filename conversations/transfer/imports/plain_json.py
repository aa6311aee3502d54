"""Brings in conversations from elsewhere: all of them, or none."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

from django.db import IntegrityError, transaction
from django.utils import timezone

from conversations.memory.state import lock_memory
from conversations.models import Turn
from conversations.transfer.imports.storing import (
    MAX_LABEL_LENGTH,
    MAX_MESSAGE_LENGTH,
    Message,
    Transcript,
    store_transcripts,
    transcript_of,
)
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Refusal, SignedOut, TooLarge
from ragchat.base.text import clean_line, clean_text

MAX_MEGABYTES = 50
MAX_CONVERSATIONS = 20_000
MAX_MESSAGES = 50_000  # SQLite has one writer, and the others wait only so long

_YEARS = range(1900, 3000)
IN_PARTS = "Send them in several requests."


@dataclass(frozen=True)
class Imported:
    conversation_ids: list[UUID]
    messages: int
    skipped: int


def listed_in(request: object) -> object:
    return _object(request, "The request").get("conversations")


def import_conversations(user: User, conversations: object) -> Imported:
    """Takes the list as the route does, and checks all of it before anything is stored."""
    transcripts, skipped = read_transcripts(conversations)
    ids = [transcript.conversation.pk for transcript in transcripts]
    try:
        with transaction.atomic():
            turns = len(store_transcripts(lock_memory(user.pk), transcripts).turns)
            record("conversations.imported", user.pk, user.pk, conversations=len(ids), turns=turns)
    except IntegrityError:
        raise SignedOut("This account was deleted.") from None
    return Imported(ids, turns, skipped)


def read_transcripts(conversations: object) -> tuple[list[Transcript], int]:
    """With the number of empty and system messages, which are left out."""
    if not isinstance(conversations, list):
        raise Refusal('"conversations" must be a list.')
    if len(conversations) > MAX_CONVERSATIONS:
        raise TooLarge(f"There are over {MAX_CONVERSATIONS:,} conversations. {IN_PARTS}")
    transcripts, total = [], 0
    for number, conversation in enumerate(conversations, 1):
        place = f"Conversation {number}"
        given = _object(conversation, place).get("messages")
        if not isinstance(given, list):
            raise Refusal(f'{place}: "messages" must be a list.')
        if (total := total + len(given)) > MAX_MESSAGES:
            raise TooLarge(f"There are over {MAX_MESSAGES:,} messages. {IN_PARTS}")
        messages: list[Message] = []
        last = None
        for count, each in enumerate(given, 1):
            if message := _message(each, f"{place}, message {count}", last):
                messages.append(message)
                last = message.turn
        title = _text(conversation, "title", place, MAX_MESSAGE_LENGTH)
        transcripts.append(transcript_of(uuid4(), title, messages, last.pk if last else None))
    return transcripts, total - sum(len(each.messages) for each in transcripts)


def _message(value: object, place: str, previous: Turn | None) -> Message | None:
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
    undated = previous.created_at if previous else timezone.now()
    turn = Turn(role=role, content=content, created_at=_time(time, place) if time else undated)
    turn.parent_id = previous.pk if previous else None
    its_id = str(fields["id"]) if type(fields.get("id")) is int else _text(fields, "id", place)
    speaker = clean_line(_text(fields, "name", place))
    return Message(turn, {"external_id": its_id, "speaker": speaker})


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
