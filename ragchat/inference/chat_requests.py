"""What is asked of a chat server, in the dialect that it takes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ragchat.base.text import clean_text
from ragchat.inference.tool_calls import ToolCall, ToolSpec

_BAD_VALUE = re.compile("too large|must be|at most|less than")


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()  # an assistant's
    call_id: str = ""  # of the call that a tool's message answers


@dataclass(frozen=True)
class Asked:
    messages: Sequence[Message]
    max_tokens: int | None
    tools: Sequence[ToolSpec]


@dataclass(frozen=True)
class Dialect:
    """The parts of a request on which servers disagree."""

    max_tokens_parameter: str
    asks_for_usage: bool = True

    def adapted_to(self, complaint: str) -> Dialect:
        if self.asks_for_usage and re.search("stream_options|include_usage", complaint):
            return replace(self, asks_for_usage=False)
        if self.max_tokens_parameter in complaint and not _BAD_VALUE.search(complaint):
            was_old = self.max_tokens_parameter == "max_tokens"
            other = "max_completion_tokens" if was_old else "max_tokens"
            return replace(self, max_tokens_parameter=other)
        return self


def alternating(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Many chat templates accept only one system message, then user and assistant in turn."""
    turns: list[dict[str, Any]] = []
    for message in sorted(messages, key=lambda message: message.role != "system"):
        content = clean_text(message.content)
        previous = turns[-1]["role"] if turns else None
        if message.calls:
            calls = [call.as_json() for call in message.calls]
            turns.append({"role": message.role, "content": content, "tool_calls": calls})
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
    return turns
