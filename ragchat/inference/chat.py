"""Streams answers from an OpenAI-compatible server. Every failure is a ChatError."""

from __future__ import annotations

import asyncio
import os
import re
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ragchat.base.text import clean_text
from ragchat.inference.chat_errors import ChatError, error_from_exception, retry_wait
from ragchat.inference.reasoning import ReasoningFilter
from ragchat.inference.reasoning import Retract as Retract
from ragchat.inference.tool_calls import CallReader, ToolCall, ToolSpec

if TYPE_CHECKING:
    from openai import AsyncOpenAI, AsyncStream

OPENAI_URL = "https://api.openai.com/v1"
# Small, and reasons only when asked to, so the length limit is spent on the answer.
DEFAULT_OPENAI_MODEL = "gpt-5.4-mini"
RETRY_WAITS = (0.4, 1.2)

_CONNECT_SECONDS = 5
_IDLE_CONNECTIONS = 8
_IDLE_SECONDS = 4  # vLLM and llama.cpp hang up after five
_USAGE_SECONDS = 2
_READING_SECONDS = 0.015
_BREAK_A_STREAM = 0.01
_LONGEST_BREAK = 0.25
_FAILED_FINISHES = {"content_filter": "filtered", "error": "server_error", "abort": "interrupted"}
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_BAD_VALUE = re.compile("too large|must be|at most|less than")
# Ollama's default. It cuts longer prompts silently, so a higher guess would be unsafe.
_UNKNOWN_CONTEXT = 4096
# The first match wins, and each figure is the lowest in its family.
_KNOWN_CONTEXTS = {
    r"gpt-[56].*-chat|gpt-4o|chatgpt-4o|gpt-4-turbo|o[134](-|$)": 128_000,
    r"gpt-[56]": 272_000,
    r"gpt-4\.1": 1_000_000,
    r"gpt-4(-|$)": 8192,
}


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()  # an assistant's
    call_id: str = ""  # of the call that a tool's message answers


@dataclass(frozen=True)
class ChatConfig:
    base_url: str
    api_key: str = field(default="", repr=False)
    model: str = ""
    context_tokens: int | None = None
    answer_tokens: int = 1024
    max_tokens_parameter: str = ""
    temperature: float | None = None
    silence_seconds: float = 120
    deadline_seconds: float = 600
    starts_in_reasoning: bool = False


@dataclass(frozen=True)
class ModelInfo:
    name: str
    context_tokens: int
    answer_tokens: int


@dataclass(frozen=True)
class Finish:
    reason: str
    prompt_tokens: int | None
    completion_tokens: int | None
    calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class _Asked:
    messages: Sequence[Message]
    max_tokens: int | None
    tools: Sequence[ToolSpec]


@dataclass(frozen=True)
class _Dialect:
    """The parts of a request on which servers disagree."""

    max_tokens_parameter: str
    asks_for_usage: bool = True

    def adapted_to(self, complaint: str) -> _Dialect:
        if self.asks_for_usage and re.search("stream_options|include_usage", complaint):
            return replace(self, asks_for_usage=False)
        if self.max_tokens_parameter in complaint and not _BAD_VALUE.search(complaint):
            was_old = self.max_tokens_parameter == "max_tokens"
            other = "max_completion_tokens" if was_old else "max_tokens"
            return replace(self, max_tokens_parameter=other)
        return self


class ChatModel:
    def __init__(self, config: ChatConfig) -> None:
        self.config = config
        host = _host(config.base_url)
        self._is_openai = f".{host}".endswith(".api.openai.com")
        is_hosted = self._is_openai or host.endswith(_AZURE_HOSTS)
        usual_parameter = "max_completion_tokens" if is_hosted else "max_tokens"
        self._dialect = _Dialect(config.max_tokens_parameter or usual_parameter)
        self._starts_in_reasoning = config.starts_in_reasoning
        self._streams = 0
        self._clients: dict[asyncio.AbstractEventLoop, AsyncOpenAI] = {}
        self._clients_lock = threading.Lock()
        name = config.model or (DEFAULT_OPENAI_MODEL if self._is_openai else "")
        self._info = _model_info(config, name) if name else None

    def warm_up(self) -> None:
        """Does the slow imports now, so the first answer need not wait. Makes no request."""
        _import_sdk()

    async def describe(self) -> ModelInfo:
        if self._info is None:
            client = await self._client()
            try:
                async with asyncio.timeout(self.config.silence_seconds):
                    listing = await client.get("/models", cast_to=object)
            except Exception as error:  # noqa: BLE001
                failure = error_from_exception(error)
                raise ChatError("no_model") if failure.kind == "not_found" else failure from None
            self._info = _only_model(self.config, listing)
        return self._info

    async def stream(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int | None = None,
        tools: Sequence[ToolSpec] = (),
    ) -> AsyncGenerator[str | Retract | Finish, None]:
        """Yields the visible text, then one Finish. Closing it closes the request."""
        deadline = _now() + self.config.deadline_seconds
        async with aclosing(self._attempts(_Asked(messages, max_tokens, tools))) as events:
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

    async def _attempts(self, asked: _Asked) -> AsyncGenerator[str | Retract | Finish, None]:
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

    async def _answer(self, asked: _Asked) -> AsyncGenerator[str | Retract | Finish, None]:
        info = await self.describe()
        reader = _AnswerReader(
            ReasoningFilter(expect_unopened=self._starts_in_reasoning), bool(asked.tools)
        )
        silent_at = _now() + self.config.silence_seconds
        async with asyncio.timeout_at(silent_at):
            chunks = await self._open(info, asked)
        async with chunks, self._pacing() as take_break:
            while (chunk := await _next_chunk(chunks, silent_at, reader)) is not None:
                for piece in reader.read(chunk):
                    yield piece
                self._starts_in_reasoning |= reader.reasoning.saw_unopened
                await take_break(reader.has_text and not asked.max_tokens)
                if reader.finish_reason:
                    silent_at = min(silent_at, _now() + _USAGE_SECONDS)
                elif _shows_progress(chunk):
                    silent_at = _now() + self.config.silence_seconds
        last_pieces, finish = reader.finish()
        # An answer cut short may not have reached its closing tag, so it proves nothing.
        if finish.reason != "length" and not reader.reasoning.saw_unopened:
            self._starts_in_reasoning = self.config.starts_in_reasoning
        for piece in last_pieces:
            yield piece
        yield finish

    @asynccontextmanager
    async def _pacing(self) -> AsyncIterator[Callable[[bool], Awaitable[None]]]:
        """Breaks between chunks. Buffered ones are read without a pause, which would starve other
        tasks; and it is cheaper to let a crowd's tokens gather than to wake for each."""
        read_until = 0.0

        async def take_break(may_lag: bool) -> None:
            nonlocal read_until
            if not may_lag:
                await asyncio.sleep(0)
            elif _now() >= read_until:
                await asyncio.sleep(min((self._streams - 1) * _BREAK_A_STREAM, _LONGEST_BREAK))
                read_until = _now() + _READING_SECONDS

        self._streams += 1
        try:
            yield take_break
        finally:
            self._streams -= 1

    async def _open(self, info: ModelInfo, asked: _Asked) -> AsyncStream[object]:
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
                adapted = tried[-1].adapted_to(str(error.body))
                if error_from_exception(error).kind != "rejected" or adapted in tried:
                    raise
                tried.append(adapted)
            else:
                if len(tried) > 1:
                    self._dialect = tried[-1]
                return chunks

    def _request(self, info: ModelInfo, asked: _Asked, dialect: _Dialect) -> dict[str, object]:
        request: dict[str, object] = {
            "model": info.name,
            "messages": _alternating(asked.messages),
            "stream": True,
            dialect.max_tokens_parameter: asked.max_tokens or info.answer_tokens,
        }
        if asked.tools:
            request["tools"] = [tool.as_json() for tool in asked.tools]
        if dialect.asks_for_usage:
            request["stream_options"] = {"include_usage": True}
        if self.config.temperature is not None:
            request["temperature"] = self.config.temperature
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
                self._clients[loop] = _new_client(self.config)
            return self._clients[loop]


class _AnswerReader:
    """Turns the chunks of one response, whatever their shape, into text and a Finish."""

    def __init__(self, reasoning: ReasoningFilter, takes_calls: bool) -> None:
        self._calls, self._takes_calls = CallReader(), takes_calls
        self.reasoning = reasoning
        self.finish_reason = ""
        self._usage: object = None
        self._has_chunks = False
        self.has_text = False
        self._half = ""

    def read(self, chunk: object) -> list[str | Retract]:
        self._has_chunks = True
        self._usage = _at(chunk, "usage") or self._usage
        self.finish_reason = self.finish_reason or _text(_at(chunk, "choices", 0, "finish_reason"))
        if self._takes_calls:
            self._calls.read(_at(chunk, "choices", 0, "delta", "tool_calls"))
        content = _text(_at(chunk, "choices", 0, "delta", "content"))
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
        pieces = self.reasoning.finish()
        calls = self._calls.calls() if reason == "stop" else ()  # half a call must not be made
        if not (pieces or self.has_text or calls):
            raise ChatError("only_reasoning" if reason == "length" else "empty")
        prompt_tokens = _count(_at(self._usage, "prompt_tokens"))
        completion_tokens = _count(_at(self._usage, "completion_tokens"))
        return pieces, Finish(reason, prompt_tokens, completion_tokens, calls)

    def _clean(self, content: str) -> str:
        # The first half of a CRLF or of a surrogate pair waits for its second half.
        text, self._half = self._half + content, ""
        if text.endswith("\r") or "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        paired = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        return clean_text(paired)


async def _next_chunk(
    chunks: AsyncStream[object], silent_at: float, reader: _AnswerReader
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


def _shows_progress(chunk: object) -> bool:
    delta = _at(chunk, "choices", 0, "delta")
    return any(
        _at(delta, name) for name in ("content", "reasoning", "reasoning_content", "tool_calls")
    )


def _alternating(messages: Sequence[Message]) -> list[dict[str, Any]]:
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


def _only_model(config: ChatConfig, listing: object) -> ModelInfo:
    if not isinstance(listing, dict):
        raise ChatError("bad_response") from None
    model = _at(listing, "data", 0)
    name = _text(_at(model, "id"))
    if not name or name != clean_text(name) or _at(listing, "data", 1) is not None:
        raise ChatError("no_model") from None
    served_context = _count(_at(model, "max_model_len")) or _count(_at(model, "meta", "n_ctx"))
    return _model_info(config, name, served_context)


def _model_info(config: ChatConfig, name: str, served_context: int | None = None) -> ModelInfo:
    known = (size for family, size in _KNOWN_CONTEXTS.items() if re.match(family, name))
    context = config.context_tokens or served_context or next(known, _UNKNOWN_CONTEXT)
    return ModelInfo(name, context, min(config.answer_tokens, context // 4))


def _import_sdk() -> None:
    # The HTTP client would import the last two on the event loop, during its first request.
    for module in ("openai", "httpcore2", "anyio._backends._asyncio"):
        with suppress(ModuleNotFoundError):
            import_module(module)


def _new_client(config: ChatConfig) -> AsyncOpenAI:
    # The SDK insists on a key, and servers that need none ignore it.
    key = config.api_key.strip() or "unused"
    if not _host(config.base_url) or not (key.isascii() and key.isprintable()):
        raise ChatError("misconfigured") from None
    _import_sdk()
    import httpx2
    import openai

    # The SDK adds the headers named in this variable unless each is overridden.
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = [line.partition(":")[0].strip() for line in lines if ":" in line]
    omitted: dict[str, Any] = {
        name: openai.omit for name in names if name.lower() != "authorization"
    }
    try:
        client = openai.AsyncOpenAI(
            base_url=config.base_url,
            api_key=key,
            default_headers={**omitted, "Authorization": f"Bearer {key}"},
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                # A redirect would send the prompt to a server that nobody configured.
                follow_redirects=False,
                limits=httpx2.Limits(
                    max_connections=None,
                    max_keepalive_connections=_IDLE_CONNECTIONS,
                    keepalive_expiry=_IDLE_SECONDS,
                ),
            ),
        )
    except (httpx2.InvalidURL, ImportError, OSError, ValueError):
        # The last three come from unusable proxy or certificate settings.
        raise ChatError("misconfigured") from None
    client.organization = client.project = client.admin_api_key = None
    return client


def _host(url: str) -> str:
    """Empty unless the URL is one that can be requested."""
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return ""
    return (parts.hostname or "") if is_usable else ""


def _at(value: object, *path: str | int) -> object:
    """What lies at this path in a JSON value, or None if it has another shape."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def _now() -> float:
    return asyncio.get_running_loop().time()
