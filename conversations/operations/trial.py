"""Tries a chat model on what ragchat asks of one. It sends nothing of anybody's."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone

from conversations.memory.reading.by_model import Said, read_by_model
from conversations.memory.reading.forms import UnusableReply
from ragchat.base.threads import release_connection
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_config import ChatConfig, ModelInfo
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.chat_replies import Finish
from ragchat.inference.chat_requests import Message
from ragchat.inference.providers import DEFAULT_PROVIDER_ID, NO_PROVIDER, providers
from ragchat.inference.tool_calls import ToolSpec

ANSWER_SECONDS = 45  # long enough to load a model
TRIAL_SECONDS = 55  # a proxy commonly waits for 60

_GREETING = [Message("user", "Reply with the word OK.")]
_NEEDS_A_TOOL = Message("user", "Use your tool to look up who has locker 12.")
_TOOL = ToolSpec(
    "look_up_locker",
    "Tells who has a locker.",
    {"properties": {"number": {"type": "integer"}}, "required": ["number"]},
)
_STATES_A_FACT = "I live in Lisbon."


@dataclass(frozen=True)
class Trial:
    """Of a model that answers. A fault is empty if that part works."""

    model: ModelInfo
    seconds: float  # to the first word
    tool_fault: str
    reading_fault: str


def try_model(config: ChatConfig) -> Trial:
    """Raises ChatError if it does not even answer."""

    async def run() -> Trial:
        started = time.perf_counter()
        deadline = asyncio.get_running_loop().time() + TRIAL_SECONDS
        await _begin_to_answer(model, _GREETING)
        seconds = time.perf_counter() - started
        # Half of what is left, since a model that cannot call tools may write on and on.
        tool_fault = await _fault_in(_use_a_tool, model, deadline - (TRIAL_SECONDS - seconds) / 2)
        reading_fault = await _fault_in(_read_a_fact, model, deadline)
        return Trial(await model.describe(), seconds, tool_fault, reading_fault)

    model = _on_trial(config)
    return asyncio.run(run())


def fault_of_model(name: str, provider_id: UUID | None) -> str:
    """Why this model of the provider's does not answer. Empty if it does, or with no server."""
    try:
        if usual := providers().get(provider_id or DEFAULT_PROVIDER_ID, NO_PROVIDER).config:
            asyncio.run(_begin_to_answer(_on_trial(replace(usual, model=name)), _GREETING))
    except ChatError as error:
        return error.reason
    return ""


def _on_trial(config: ChatConfig) -> ChatModel:
    release_connection()
    limited = replace(config, silence_seconds=ANSWER_SECONDS, deadline_seconds=ANSWER_SECONDS)
    model = ChatModel(limited)
    model.warm_up()
    return model


async def _begin_to_answer(
    model: ChatModel, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()
) -> None:
    async with aclosing(model.stream(messages, tools=tools)) as pieces:
        await anext(pieces)


async def _fault_in(
    part: Callable[[ChatModel], Awaitable[str]], model: ChatModel, deadline: float
) -> str:
    try:
        async with asyncio.timeout_at(deadline):
            return await part(model)
    except ChatError as error:
        return error.reason
    except TimeoutError:
        return "The test ran out of time, so the model may only be slow."


async def _use_a_tool(model: ChatModel) -> str:
    """Both rounds, since some servers refuse only the one that brings the result."""
    *_, finish = [piece async for piece in model.stream([_NEEDS_A_TOOL], tools=[_TOOL])]
    assert isinstance(finish, Finish)
    if not any(call.name == _TOOL.name and call.parsed() for call in finish.calls):
        return "The model did not call the tool that it was asked to."
    results = [Message("tool", "It is free.", call_id=call.id) for call in finish.calls]
    await _begin_to_answer(model, [_NEEDS_A_TOOL, finish.message, *results], [_TOOL])
    return ""


async def _read_a_fact(model: ChatModel) -> str:
    said = Said(_STATES_A_FACT, timezone.now())
    try:
        (reading,) = await read_by_model(model, [said], [], Counter())
    except UnusableReply:
        return "The model did not keep to the form."
    return "" if reading.claims else "The model missed the fact that it was shown."
