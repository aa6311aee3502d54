"""Has a model that cannot search for itself restate a follow-up as a question that stands alone.

It is only ever a help: what was really asked is searched for too.
"""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from conversations.history.window import Window
from conversations.memory.reading.statements import is_pleasantry
from knowledge.search.terms import terms_of
from ragchat.base.text import clean_line
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.chat_replies import Finish
from ragchat.inference.chat_requests import Message
from ragchat.inference.prompts import inert
from ragchat.inference.reasoning import Retract

INSTRUCTIONS = "Rewrite the user's last message as a question that stands alone. Do not answer it."
# Without the examples and the last line, a small model answers the message.
_EXAMPLES = (
    (
        "When is the library open?",
        "From nine to five.",
        "And on Sundays?",
        "When is the library open on Sundays?",
    ),
    ("What is the gym like?", "It has a pool.", "how much is it", "How much is the gym?"),
    ("How do I book a room?", "Use the calendar.", "Where can I park?", "Where can I park?"),
)
_REQUEST = "{}\nuser's last message: {}\n\nRewrite that last message as one question:"
MISSES_BEFORE_SUSPENDING = 3
SUSPENSION_SECONDS = 300
# A small model on a CPU reads some 25 tokens a second, so it is shown little.
_MESSAGES_SHOWN = 4
_CHARACTERS_SHOWN = 240
_LONGEST_QUESTION = 500
_LONGEST_ADDITION = 160
_MAX_TOKENS = 200
_MOST_KEYWORDS = 7
_PREAMBLE = re.compile(
    r"^(?:(?:standalone |search |rewritten )*(?:query|question)|user(?:'s last message)?): *",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rewrite:
    outcome: str  # for the trace
    text: str = ""

    def drew_on(self, window: Window) -> list[UUID]:
        return [turn.id for turn in window.turns] if self.text else []


@dataclass
class _Record:
    """How the model has kept its deadline lately, in this process."""

    misses: int = 0
    suspended_until: float = 0


_record = _Record()


async def rewrite(
    model: ChatModel | None, question: str, history: Sequence[Message], instructions: str = ""
) -> Rewrite:
    may_help = history and len(question) <= _LONGEST_QUESTION and not is_pleasantry(question)
    if not (model and may_help and settings.REWRITE_SECONDS):
        return Rewrite("skipped")
    if time.monotonic() < _record.suspended_until:
        return Rewrite("suspended")
    try:
        async with asyncio.timeout(settings.REWRITE_SECONDS):
            text = await _ask(model, question, history, instructions or INSTRUCTIONS)
    except ChatError:
        return Rewrite("failed")
    except TimeoutError:
        # Not reset by a suspension, so one more miss after it starts the next.
        _record.misses += 1
        if _record.misses >= MISSES_BEFORE_SUSPENDING:
            _record.suspended_until = time.monotonic() + SUSPENSION_SECONDS
        return Rewrite("late")
    _record.misses = 0
    fault = fault_in(text, question, history)
    return Rewrite(fault) if fault else Rewrite("used", text)


def fault_in(rewritten: str, question: str, history: Sequence[Message]) -> str:
    kept = set(terms_of(rewritten))
    said = set(terms_of(" ".join([question, *(message.content for message in history)])))
    if not kept:
        return "empty"
    if kept == set(terms_of(question)):
        return "unchanged"
    if len(kept - said) > max(2, len(kept) / 3) or kept.isdisjoint(said):
        return "invented"
    return "answered" if _is_an_answer(rewritten, question) else ""


def _is_an_answer(rewritten: str, question: str) -> bool:
    """A small model may answer instead, in words that the conversation has already used."""
    is_statement = rewritten.endswith(".") and len(rewritten.split()) > _MOST_KEYWORDS
    return is_statement and "?" in question and "?" not in rewritten


async def _ask(
    model: ChatModel, question: str, history: Sequence[Message], instructions: str
) -> str:
    """Empty if the model runs on, as one does that answers the question instead."""
    messages = [Message("system", instructions)]
    for asked, answered, follow_up, whole in _EXAMPLES if instructions == INSTRUCTIONS else ():
        example = [Message("user", asked), Message("assistant", answered)]
        messages += [_request(follow_up, example), Message("assistant", whole)]
    messages.append(_request(question, history))
    text = ""
    async with aclosing(
        model.stream(messages, max_tokens=_MAX_TOKENS, is_side_call=True)
    ) as pieces:
        async for piece in pieces:
            if isinstance(piece, Finish):
                text = "" if piece.reason == "length" else text
            else:
                text = "" if isinstance(piece, Retract) else text + piece
            if len(text) > len(question) + _LONGEST_ADDITION:
                return ""
    return _PREAMBLE.sub("", clean_line(text)).strip("\"'`“”* ")


def _request(question: str, history: Sequence[Message]) -> Message:
    shown = history[-_MESSAGES_SHOWN:]
    lines = [f"{each.role}: {clean_line(each.content[:_CHARACTERS_SHOWN])}" for each in shown]
    return Message("user", inert(_REQUEST.format("\n".join(lines), clean_line(question))))
