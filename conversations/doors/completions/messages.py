"""Reads a request for a chat completion: its question, its instructions and its history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from conversations.answering import replies
from conversations.answering.declining import is_decline
from conversations.answering.questions import checked_question
from conversations.doors.completions.bodies import WithoutInlineFiles
from conversations.history.citations import without_citations
from conversations.history.window import MOST_TURNS, PastTurn, Window
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.base.api import CleanText, Form
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_text

MAX_HISTORY_LENGTH = 200_000
_INSTRUCTING = ("system", "developer")
# A client sends back only the words, and a follow-up must know what kind of reply they were.
_OWN_REPLIES = {
    reply.text: reply
    for reply in (
        replies.ASK_BACK,
        replies.NOT_FOUND,
        replies.NO_DOCUMENTS,
        replies.NOT_STORED,
        replies.CALL_FAILED,
        replies.NOTED,
        replies.I_SEE,
        *replies.SMALL_TALK.values(),
    )
}


@dataclass(frozen=True)
class Content:
    text: str = ""
    has_more_than_text: bool = False


_PART = {
    "type": "object",
    "properties": {"type": {"type": "string"}, "text": {"type": "string"}},
    "required": ["type"],
}


@extend_schema_field({"anyOf": [{"type": "string"}, {"type": "array", "items": _PART}]})
class ContentField(serializers.Field[Content, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Content:
        parts = data if isinstance(data, list) else [data]
        texts = [_text_of(part) for part in parts]
        return Content("\n".join(filter(None, texts)), None in texts)


class MessageForm(Form):
    role = serializers.ChoiceField([*_INSTRUCTING, "user", "assistant", "tool", "function"])
    content = ContentField(allow_null=True, default=None)


class StreamOptionsForm(Form):
    include_usage = serializers.BooleanField(allow_null=True, default=False)


class CompletionForm(Form):
    parser = WithoutInlineFiles
    model = CleanText(help_text="An assistant's name for programs. ragchat always exists.")
    messages = MessageForm(many=True, allow_empty=False)
    stream = serializers.BooleanField(allow_null=True, default=False)
    stream_options = StreamOptionsForm(allow_null=True, required=False)
    n = serializers.IntegerField(min_value=1, max_value=1, allow_null=True, required=False)
    conversation = serializers.UUIDField(
        allow_null=True,
        default=None,
        help_text="Stores the last message and its answer there. The others are then not read.",
    )


@dataclass(frozen=True)
class Asked:
    question: str
    instructions: str
    window: Window


def read_messages(messages: Sequence[dict[str, Any]], field: str = "messages") -> Asked:
    every = [(message["role"], message["content"] or Content()) for message in messages]
    said = [
        (role, content)
        for role, content in every
        if role == "user" or (role == "assistant" and content.text.strip())
    ]
    if not said or said[-1][0] != "user":
        raise Refusal(f"{field}: The last message must be the user's.")
    last = said[-1][1]
    if last.has_more_than_text:
        raise Refusal(f"{field}: Only text can be read, and not an image, a sound or a file.")
    instructions = "\n\n".join(content.text for role, content in every if role in _INSTRUCTING)
    return Asked(
        checked_question(last.text), _bounded(instructions), Window(_latest_turns(said[:-1]))
    )


def _text_of(part: object) -> str | None:
    """None for a part that is something else, such as an image."""
    if isinstance(part, dict) and isinstance(kind := part.get("type"), str):
        if kind not in ("text", "input_text", "output_text", "refusal"):
            return None
        part = part.get("refusal" if kind == "refusal" else "text")
    if not isinstance(part, str):
        raise serializers.ValidationError("Give text, or a list of parts with a type and a text.")
    return part


def _bounded(text: str) -> str:
    return clean_text(text[:MAX_QUESTION_LENGTH]).strip()


def _latest_turns(said: Sequence[tuple[str, Content]]) -> tuple[PastTurn, ...]:
    turns, room = [], MAX_HISTORY_LENGTH
    for role, content in reversed(said[-MOST_TURNS:]):
        text = _bounded(content.text)
        room -= len(text)
        if room < 0:
            break
        if text:
            turns.append(_past_turn(role, text))
    return tuple(reversed(turns))


def _past_turn(role: str, text: str) -> PastTurn:
    if role == "user":
        return PastTurn(uuid4(), role, text)
    if own := _OWN_REPLIES.get(text):
        return PastTurn(uuid4(), role, text, own.declined, own.mode)
    return PastTurn(uuid4(), role, without_citations(text), is_decline(text))
