"""Has the chat model restate a follow-up as a question that stands alone. It is only ever a help:
whatever is late, failed or unfaithful is thrown away, and the first search stands."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from django.conf import settings

from knowledge.search.terms import terms_of
from ragchat.base.text import clean_line
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.chat_replies import Finish
from ragchat.inference.chat_requests import Message
from ragchat.inference.configured import rewriter
from ragchat.inference.prompts import inert
from ragchat.inference.reasoning import Retract

INSTRUCTIONS = (
    "Rewrite the user's last message as one standalone search query. Replace words such as 'it' "
    "or 'the second one' with what they refer to in the conversation. Keep every name, number, "
    "code and negation. If the message already stands alone, repeat it. Do not answer it. Reply "
    "with the query only."
)
# Without one, a small model answers the message.
_EXAMPLE = (
    Message(
        "user",
        "user: When is the library open?\nassistant: From nine to five.\n"
        "user's last message: And on Sundays?",
    ),
    Message("assistant", "When is the library open on Sundays?"),
)
MISSES_BEFORE_SUSPENDING = 3
SUSPENSION_SECONDS = 300
_LONGEST_QUESTION = 500
_LONGEST_ADDITION = 160
_MAX_TOKENS = 200
_MOST_KEYWORDS = 7
_NEGATION = re.compile(
    r"\b(?:not|never|without|except|excluding|cannot|neither|nor|non|no(?= \w)(?! i\b)|other than"
    r"|(?:do|does|did|is|are|was|ca|wo)nt|nicht|keine?n?|ohne|pas|sans|sin)\b|n['’]t\b|[不没沒]|ない|ません",
    re.IGNORECASE,
)
_OPENING_WORD = re.compile(r"(?:^|(?<=[.!?] ))[A-Z][a-z'’]*\b(?![-_]?\d)")
_PREAMBLE = re.compile(
    r"^(?:(?:standalone |search |rewritten )*(?:query|question)|user(?:'s last message)?): *",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rewrite:
    outcome: str  # for the trace
    text: str = ""


@dataclass
class _Record:
    """How the model has kept its deadline lately, in this process."""

    misses: int = 0
    suspended_until: float = 0


_record = _Record()


async def rewrite(question: str, history: Sequence[Message], instructions: str = "") -> Rewrite:
    model = rewriter()
    if not (model and history and settings.REWRITE_SECONDS) or len(question) > _LONGEST_QUESTION:
        return Rewrite("skipped")
    if time.monotonic() < _record.suspended_until:
        return Rewrite("suspended")
    try:
        async with asyncio.timeout(settings.REWRITE_SECONDS):
            text = await _ask(model, question, history[-4:], instructions or INSTRUCTIONS)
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
    if _NEGATION.search(question) and not _NEGATION.search(rewritten):
        return "dropped_negation"
    # Any sentence starts with a capital, so the question's first words are not held to be names.
    if _particulars(_OPENING_WORD.sub("", question)) - kept:
        return "dropped_code"
    new = kept - said
    if _particulars(rewritten) & new or len(new) > max(2, len(kept) / 3) or kept == new:
        return "invented"
    return "answered" if _is_an_answer(rewritten, question) else ""


def _is_an_answer(rewritten: str, question: str) -> bool:
    """A small model may answer instead, in words that the conversation has already used."""
    is_statement = rewritten.endswith(".") and len(rewritten.split()) > _MOST_KEYWORDS
    return is_statement and "?" in question and "?" not in rewritten


def _particulars(text: str) -> set[str]:
    """The terms of names, numbers and codes: what a rewrite may neither lose nor make up."""
    words = re.findall(r"[^\s,;:!?()\"“”]+", text)
    marked = [word for word in words if re.search(r"\d", word) or word != word.lower()]
    return set(terms_of(" ".join(marked)))


async def _ask(
    model: ChatModel, question: str, history: Sequence[Message], instructions: str
) -> str:
    """Empty if the model runs on, as one does that answers the question instead."""
    lines = [f"{message.role}: {clean_line(message.content[:600])}" for message in history]
    conversation = inert("\n".join([*lines, f"user's last message: {clean_line(question)}"]))
    example = _EXAMPLE if instructions == INSTRUCTIONS else ()
    messages = [Message("system", instructions), *example, Message("user", conversation)]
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
