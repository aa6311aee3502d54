"""What is asked of a chat server, in the dialect that it takes."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from ragchat.base.text import clean_text
from ragchat.inference.tool_calls import ToolCall, ToolSpec

_BAD_VALUE = re.compile("too large|must be|at most|less than")
_ROOM_TO_REASON = 2000


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()  # an assistant's
    call_id: str = ""  # of the call that a tool's message answers
    reasoning: str | None = None  # what led to the calls, which DeepSeek wants back
    pictures: tuple[tuple[str, bytes], ...] = ()  # a last question's, each a caption and a JPEG


@dataclass(frozen=True)
class Asked:
    messages: Sequence[Message]
    max_tokens: int | None
    tools: Sequence[ToolSpec]
    may_call: bool
    is_side_call: bool

    def token_limit(self, usual: int) -> int:
        if self.max_tokens and self.is_side_call:
            # Some models reason whatever they are asked, and that counts against the limit.
            return max(self.max_tokens, min(self.max_tokens + _ROOM_TO_REASON, usual))
        return self.max_tokens or usual


class NoCalls(Enum):
    """Ways to have no more tools called. Bedrock refuses earlier calls without their tools."""

    BY_TOOL_CHOICE = auto()
    BY_SENDING_NO_TOOLS = auto()
    BY_IGNORING_THEM = auto()


@dataclass(frozen=True)
class Dialect:
    """The parts of a request on which servers disagree."""

    max_tokens_parameter: str
    asks_for_usage: bool = True
    echoes_reasoning: bool = True
    can_skip_reasoning: bool = True
    reasons_with_tools: bool = True
    no_calls: NoCalls = NoCalls.BY_TOOL_CHOICE

    def fields(self, asked: Asked, reasoning_effort: str) -> dict[str, object]:
        fields: dict[str, object] = {"messages": alternating(asked.messages, self.echoes_reasoning)}
        if self.asks_for_usage:
            fields["stream_options"] = {"include_usage": True}
        if asked.tools and (asked.may_call or self.no_calls is not NoCalls.BY_SENDING_NO_TOOLS):
            fields["tools"] = [tool.as_json() for tool in asked.tools]
            if not asked.may_call and self.no_calls is NoCalls.BY_TOOL_CHOICE:
                fields["tool_choice"] = "none"
            if not self.reasons_with_tools:
                reasoning_effort = "none"
        if asked.is_side_call:
            reasoning_effort = "none" if self.can_skip_reasoning else ""
        if reasoning_effort:
            fields["reasoning_effort"] = reasoning_effort
        return fields

    def adapted_to(self, complaint: str, asked: Asked) -> Dialect:
        if self.asks_for_usage and re.search("stream_options|include_usage", complaint):
            return replace(self, asks_for_usage=False)
        if self.max_tokens_parameter in complaint and not _BAD_VALUE.search(complaint):
            was_old = self.max_tokens_parameter == "max_tokens"
            other = "max_completion_tokens" if was_old else "max_tokens"
            return replace(self, max_tokens_parameter=other)
        if self.echoes_reasoning and "reasoning_content" in complaint:
            return replace(self, echoes_reasoning=False)
        if self.reasons_with_tools and asked.tools and "reasoning_effort" in complaint:
            return replace(self, reasons_with_tools=False)
        # Each server refuses the last two in its own words. A wrong guess is not remembered.
        if asked.is_side_call:
            return replace(self, can_skip_reasoning=False)
        if asked.tools and not asked.may_call:
            is_first = self.no_calls is NoCalls.BY_TOOL_CHOICE
            way = NoCalls.BY_SENDING_NO_TOOLS if is_first else NoCalls.BY_IGNORING_THEM
            return replace(self, no_calls=way)
        return self


def alternating(messages: Sequence[Message], with_reasoning: bool = True) -> list[dict[str, Any]]:
    """Many chat templates accept only one system message, then user and assistant in turn."""
    turns: list[dict[str, Any]] = []
    for message in sorted(messages, key=lambda message: message.role != "system"):
        content = clean_text(message.content)
        previous = turns[-1]["role"] if turns else None
        if message.calls:
            calls = [call.as_json() for call in message.calls]
            turns.append({"role": message.role, "content": content, "tool_calls": calls})
            if with_reasoning and message.reasoning is not None:
                turns[-1]["reasoning_content"] = clean_text(message.reasoning)
        elif message.role == "tool":
            turns.append(
                {"role": message.role, "content": content, "tool_call_id": message.call_id}
            )
        elif not content.strip() or (message.role == "assistant" and previous in (None, "system")):
            continue
        elif message.role == previous:
            turns[-1]["content"] += f"\n\n{content}"
        else:
            turns.append({"role": message.role, "content": content})
        if message.pictures:
            turns[-1]["content"] = [*_parts(message.pictures), _text(turns[-1]["content"])]
    return turns


def _parts(pictures: Sequence[tuple[str, bytes]]) -> Iterator[dict[str, Any]]:
    for caption, jpeg in pictures:
        address = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
        yield from (_text(caption), {"type": "image_url", "image_url": {"url": address}})


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
