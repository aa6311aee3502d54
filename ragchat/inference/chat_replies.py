"""Reads what a chat server sends, whatever its shape."""

from __future__ import annotations

from dataclasses import dataclass, field

from ragchat.base.text import clean_text
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.chat_requests import Asked, Message
from ragchat.inference.reasoning import ReasoningFilter, Retract
from ragchat.inference.tool_calls import CallReader, ToolCall

_FAILED_FINISHES = {"content_filter": "filtered", "error": "server_error", "abort": "interrupted"}
_LONGEST_REASONING = 200_000


@dataclass(frozen=True)
class Finish:
    reason: str
    prompt_tokens: int | None
    completion_tokens: int | None
    # To be sent back as it is, before the results of its calls.
    message: Message = field(default=Message("assistant", ""), compare=False, repr=False)

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return self.message.calls


class AnswerReader:
    """Turns the chunks of one response, whatever their shape, into text and a Finish."""

    def __init__(self, reasoning: ReasoningFilter, asked: Asked) -> None:
        self._calls, self._asked = CallReader(), asked
        self._reasoning_content: str | None = None
        self.reasoning = reasoning
        self.finish_reason = ""
        self._usage: object = None
        self._has_chunks = False
        self.has_text = False
        self._half = ""

    def read(self, chunk: object) -> list[str | Retract]:
        self._has_chunks = True
        self._usage = value_at(chunk, "usage") or self._usage
        self.finish_reason = self.finish_reason or as_text(
            value_at(chunk, "choices", 0, "finish_reason")
        )
        delta = value_at(chunk, "choices", 0, "delta")
        if self._asked.tools:
            self._calls.read(value_at(delta, "tool_calls"))
            if isinstance(more := value_at(delta, "reasoning_content"), str):
                so_far = self._reasoning_content or ""
                self._reasoning_content = (so_far + more)[:_LONGEST_REASONING]
        content = _text_of(value_at(delta, "content"))
        if not self._asked.is_side_call:  # where it would pass for a summary or a query
            content += as_text(value_at(delta, "refusal"))
        pieces = self.reasoning.feed(self._clean(content))
        if pieces:
            self.has_text = isinstance(pieces[-1], str)
        return pieces

    def finish(self) -> tuple[list[str], Finish]:
        if not self.finish_reason:
            raise ChatError("interrupted" if self._has_chunks else "bad_response")
        if self.finish_reason in _FAILED_FINISHES:
            raise ChatError(_FAILED_FINISHES[self.finish_reason])
        reason = "length" if self.finish_reason.endswith("length") else "stop"
        pieces = self.reasoning.finish(is_cut_short=reason == "length")
        calls = self._calls.calls() if reason == "stop" else ()  # half a call must not be made
        if not (pieces or self.has_text or calls):
            raise ChatError("only_reasoning" if reason == "length" else "empty")
        prompt_tokens = as_count(value_at(self._usage, "prompt_tokens"))
        completion_tokens = as_count(value_at(self._usage, "completion_tokens"))
        message = Message(
            "assistant", self.reasoning.text, calls, reasoning=self._reasoning_content
        )
        return pieces, Finish(reason, prompt_tokens, completion_tokens, message)

    def _clean(self, content: str) -> str:
        # The first half of a CRLF or of a surrogate pair waits for its second half.
        text, self._half = self._half + content, ""
        if text.endswith("\r") or "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        paired = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        return clean_text(paired)


def _text_of(content: object) -> str:
    """Mistral sends a list of parts, of which some are its reasoning."""
    if not isinstance(content, list):
        return as_text(content)
    parts = (part for part in content if value_at(part, "type") == "text")
    return "".join(as_text(value_at(part, "text")) for part in parts)


def shows_progress(chunk: object) -> bool:
    delta = value_at(chunk, "choices", 0, "delta")
    return any(
        value_at(delta, name)
        for name in ("content", "refusal", "reasoning", "reasoning_content", "tool_calls")
    )


def value_at(value: object, *path: str | int) -> object:
    """What lies at this path in a JSON value, or None if it has another shape."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None
