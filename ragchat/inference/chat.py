"""Streams answers from an OpenAI-compatible server. Every failure is a ChatError."""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from ragchat.inference.chat_config import (
    DEFAULT_OPENAI_MODEL,
    ChatConfig,
    ModelInfo,
    model_info,
    only_model,
)
from ragchat.inference.chat_errors import ChatError, error_from_exception, retry_wait
from ragchat.inference.chat_replies import AnswerReader, Finish, shows_progress
from ragchat.inference.chat_requests import Asked, Dialect, Message
from ragchat.inference.openai_client import host_of, import_sdk, new_client
from ragchat.inference.reasoning import ReasoningFilter, Retract
from ragchat.inference.tool_calls import ToolSpec

if TYPE_CHECKING:
    from openai import AsyncOpenAI, AsyncStream

RETRY_WAITS = (0.4, 1.2)
LISTING_SECONDS = 2

_AFTER_FAILED_LISTING = 10
_AFTER_SLOW_LISTING = 300
_AFTER_A_REFUSAL = 120
_AFTER_BEING_DOWN = 30
_USAGE_SECONDS = 2
_READ_AT_ONCE = 16  # chunks
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


class ChatModel:
    def __init__(self, config: ChatConfig) -> None:
        self.config = config
        self._without_tools_until = self._without_pictures_until = self._down_until = -math.inf
        host = host_of(config.base_url)
        self._is_openai = f".{host}".endswith(".api.openai.com")
        is_hosted = self._is_openai or host.endswith(_AZURE_HOSTS)
        usual_parameter = "max_completion_tokens" if is_hosted else "max_tokens"
        self._dialect = Dialect(config.max_tokens_parameter or usual_parameter)
        self._starts_in_reasoning = config.starts_in_reasoning
        self._clients: dict[asyncio.AbstractEventLoop, AsyncOpenAI] = {}
        self._clients_lock = threading.Lock()
        self._name = config.model or (DEFAULT_OPENAI_MODEL if self._is_openai else "")
        # OpenAI's listing says nothing of contexts.
        needs_no_listing = self._name and (config.context_tokens or self._is_openai)
        self._info = model_info(config, self._name) if needs_no_listing else None
        self._look_again_at = math.inf

    @property
    def takes_tools(self) -> bool:
        return time.monotonic() >= self._without_tools_until

    def note_refused_tools(self) -> None:
        """Only for a while, since the refusal may have had another cause."""
        self._without_tools_until = time.monotonic() + _AFTER_A_REFUSAL

    @property
    def takes_pictures(self) -> bool:
        return time.monotonic() >= self._without_pictures_until

    def note_refused_pictures(self) -> None:
        self._without_pictures_until = time.monotonic() + _AFTER_A_REFUSAL

    @property
    def was_just_down(self) -> bool:
        return time.monotonic() < self._down_until

    def note_down(self) -> None:
        self._down_until = time.monotonic() + _AFTER_BEING_DOWN

    def warm_up(self) -> None:
        """Does the slow imports now, so the first answer need not wait. Makes no request."""
        import_sdk()

    async def describe(self) -> ModelInfo:
        if self._info is None or time.monotonic() >= self._look_again_at:
            client = await self._client()
            self._info = await (self._look_up(client) if self._name else self._find_only(client))
        return self._info

    async def _find_only(self, client: AsyncOpenAI) -> ModelInfo:
        try:
            return only_model(self.config, await _listing(client, self.config.silence_seconds))
        except ChatError as error:
            raise ChatError("no_model") if error.kind == "not_found" else error from None

    async def _look_up(self, client: AsyncOpenAI) -> ModelInfo:
        """A named model can answer without the listing, so its name alone will do meanwhile."""
        listing: object = None
        wait: float = _AFTER_FAILED_LISTING  # also if the caller gives up first
        try:
            listing, wait = await _listing(client, LISTING_SECONDS), math.inf
        except ChatError as error:
            if not error.is_transient:
                wait = _AFTER_SLOW_LISTING if error.kind == "silent" else math.inf
        finally:
            self._look_again_at = time.monotonic() + wait
            if listing or self._info is None:
                self._info = model_info(self.config, self._name, listing)
        return self._info

    async def stream(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int | None = None,
        tools: Sequence[ToolSpec] = (),
        may_call: bool = True,
        is_side_call: bool = False,
    ) -> AsyncGenerator[str | Retract | Finish, None]:
        """Yields the visible text, then one Finish. Closing it closes the request.

        Without `may_call`, the tools only explain earlier calls, and the Finish has none.
        A side call is one that nobody reads as it comes, and asks for no reasoning.
        """
        deadline = _now() + self.config.deadline_seconds
        asked = Asked(messages, max_tokens, tools, may_call, is_side_call)
        async with aclosing(self._attempts(asked)) as events:
            while _now() < deadline:
                # A timeout must not span a yield, where it would cancel the caller's own work.
                try:
                    async with asyncio.timeout_at(deadline):
                        event = await anext(events)
                except TimeoutError:
                    break
                yield event
                if isinstance(event, Finish):
                    return
        raise ChatError("deadline") from None

    async def reply(
        self, messages: Sequence[Message], max_tokens: int | None = None
    ) -> tuple[str, Finish]:
        """A side call's text, which is empty if it was cut off."""
        text = ""
        async with aclosing(self.stream(messages, max_tokens=max_tokens, is_side_call=True)) as got:
            async for piece in got:
                if isinstance(piece, Finish):
                    return "" if piece.reason == "length" else text, piece
                text = "" if isinstance(piece, Retract) else text + piece
        raise ChatError("interrupted")

    async def _attempts(self, asked: Asked) -> AsyncGenerator[str | Retract | Finish, None]:
        # From here on the SDK can be imported without blocking the loop.
        await self._client()
        waits = iter(RETRY_WAITS)
        has_yielded = False
        while True:
            try:
                async with aclosing(self._answer(asked)) as events:
                    async for event in events:
                        has_yielded = True
                        yield event
                return
            except Exception as error:  # noqa: BLE001
                failure = error_from_exception(error)
                wait = retry_wait(error, next(waits, None))
                if has_yielded or not failure.is_transient or wait is None:
                    raise failure from None
            await asyncio.sleep(wait)

    async def _answer(self, asked: Asked) -> AsyncGenerator[str | Retract | Finish, None]:
        info = await self.describe()
        reader = AnswerReader(ReasoningFilter(expect_unopened=self._starts_in_reasoning), asked)
        silent_at = _now() + self.config.silence_seconds
        async with asyncio.timeout_at(silent_at):
            chunks = await self._open(info, asked)
        read = count(1)
        async with chunks:
            while (chunk := await _next_chunk(chunks, silent_at, reader)) is not None:
                for piece in reader.read(chunk):
                    yield piece
                self._starts_in_reasoning |= reader.reasoning.saw_unopened
                if next(read) % _READ_AT_ONCE == 0:  # or what has gathered would starve other tasks
                    await asyncio.sleep(0)
                if reader.finish_reason:
                    silent_at = min(silent_at, _now() + _USAGE_SECONDS)
                elif shows_progress(chunk):
                    silent_at = _now() + self.config.silence_seconds
        last_pieces, finish = reader.finish()
        # An answer cut short may not have reached its closing tag, so it proves nothing.
        if finish.reason != "length" and not reader.reasoning.saw_unopened:
            self._starts_in_reasoning = self.config.starts_in_reasoning
        if finish.calls and not asked.may_call:  # Ollama ignores tool_choice
            if reader.has_text:
                yield Retract()
            async with aclosing(self._answer(replace(asked, tools=()))) as events:
                async for event in events:
                    yield event
            return
        for piece in last_pieces:
            yield piece
        yield finish

    async def _open(self, info: ModelInfo, asked: Asked) -> AsyncStream[object]:
        client = await self._client()
        from openai import APIStatusError, AsyncStream

        tried = [self._dialect]
        while True:
            try:
                # Plain JSON, because the SDK's typed chunks are not checked against their types.
                chunks = await client.post(
                    "/chat/completions",
                    body=self._request(info, asked, tried[-1]),
                    cast_to=object,
                    stream=True,
                    stream_cls=AsyncStream[object],
                )
            except APIStatusError as error:
                adapted = tried[-1].adapted_to(str(error.body), asked)
                if error_from_exception(error).kind != "rejected" or adapted in tried:
                    raise
                tried.append(adapted)
            else:
                if len(tried) > 1:
                    self._dialect = tried[-1]
                return chunks

    def _request(self, info: ModelInfo, asked: Asked, dialect: Dialect) -> dict[str, object]:
        request: dict[str, object] = {
            "model": info.name,
            "stream": True,
            dialect.max_tokens_parameter: asked.token_limit(info.answer_tokens),
            **dialect.fields(asked, self.config.reasoning_effort),
        }
        if info.temperature is not None:
            request["temperature"] = info.temperature
        if self._is_openai:
            request["store"] = False
        return request

    async def _client(self) -> AsyncOpenAI:
        loop = asyncio.get_running_loop()
        return self._clients.get(loop) or await asyncio.to_thread(self._add_client, loop)

    def _add_client(self, loop: asyncio.AbstractEventLoop) -> AsyncOpenAI:
        with self._clients_lock:
            self._clients = {
                other: client for other, client in self._clients.items() if not other.is_closed()
            }
            if loop not in self._clients:
                self._clients[loop] = new_client(self.config)
            return self._clients[loop]


async def _listing(client: AsyncOpenAI, seconds: float) -> object:
    try:
        async with asyncio.timeout(seconds):
            return await client.get("/models", cast_to=object)
    except Exception as error:  # noqa: BLE001
        raise error_from_exception(error) from None


async def _next_chunk(
    chunks: AsyncStream[object], silent_at: float, reader: AnswerReader
) -> object | None:
    from openai import APIConnectionError

    try:
        async with asyncio.timeout_at(silent_at):
            return await anext(chunks, None)
    except (APIConnectionError, TimeoutError) as error:
        # Only the usage follows the finish reason, and the answer is whole without it.
        if reader.finish_reason:
            return None
        raise ChatError("silent" if isinstance(error, TimeoutError) else "interrupted") from None


def _now() -> float:
    return asyncio.get_running_loop().time()
