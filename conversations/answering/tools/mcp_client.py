"""Talks to an MCP server that an admin configured. Every failure is a ToolFailed."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from django.conf import settings

from ragchat.base.text import clean_text
from ragchat.inference.tool_calls import ToolSpec

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, ContentBlock

T = TypeVar("T")

LONGEST_RESULT = 20_000
_MOST_TOOLS = 200
_LONGEST_DESCRIPTION = 2000
_abandoned: set[asyncio.Task[Any]] = set()


class ToolFailed(Exception):
    pass


async def list_tools(url: str, token: str) -> list[ToolSpec]:
    async def ask(client: "Client") -> list[ToolSpec]:
        specs: dict[str, ToolSpec] = {}
        cursor = None
        while len(specs) <= _MOST_TOOLS:
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                name, text = clean_text(tool.name)[:128], clean_text(tool.description or "")
                schema = json.loads(json.dumps(tool.input_schema).replace("\\u0000", ""))
                specs[name] = ToolSpec(name, text[:_LONGEST_DESCRIPTION], schema)
            if not (cursor := page.next_cursor):
                return list(specs.values())
        raise ToolFailed(f"The server offers over {_MOST_TOOLS} tools, which is the limit.")

    with closing(Session(url, token)) as session:
        return await session.use(ask)


class Session:
    """Stays connected from its first use, since a server may keep state between calls."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token
        self._wanted: asyncio.Queue[Callable[[Client], Awaitable[None]] | None] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None

    async def call_tool(self, name: str, arguments: dict[str, object]) -> str:
        result = await self.use(lambda client: client.call_tool(name, arguments))
        text = clean_text(_text_of(result)[:LONGEST_RESULT])
        if result.is_error:
            raise ToolFailed(f"The tool reported an error: {text}")
        return text

    async def use(self, ask: Callable[["Client"], Awaitable[T]]) -> T:
        await asyncio.to_thread(import_module, "mcp")  # slow, and most sites never need it
        reply: asyncio.Future[T] = asyncio.Future()

        async def carry_out(client: "Client") -> None:
            reply.set_result(await ask(client))

        task = self._task if self._task and not self._task.done() else self._start()
        self._wanted.put_nowait(carry_out)
        either: list[asyncio.Future[Any]] = [task, reply]
        seconds = settings.TOOL_SECONDS
        try:
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if not reply.done():
                task.cancel()
                self._task = None
        if reply.done():
            return reply.result()
        if task.done() and (error := task.exception()):
            raise _explained(error) from None
        raise ToolFailed(f"The tool's server did not answer in {seconds:g} seconds.")

    def close(self) -> None:
        if self._task:
            self._wanted.put_nowait(None)
            asyncio.get_running_loop().call_later(settings.TOOL_SECONDS, self._task.cancel)

    def _start(self) -> asyncio.Task[None]:
        """A task of its own, since closing a session with a server that hangs takes seconds."""
        self._wanted = asyncio.Queue()
        wanted = self._wanted

        async def serve(client: "Client") -> None:
            while carry_out := await wanted.get():
                await carry_out(client)

        self._task = asyncio.create_task(_connected(self._url, self._token, serve))
        _abandoned.add(self._task)
        self._task.add_done_callback(_forget)
        return self._task


def _text_of(result: "CallToolResult") -> str:
    parts = [_words_in(part) for part in result.content]
    data = result.structured_content
    if data is not None and not _is_repeated(data, parts):
        parts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(parts)


def _words_in(part: "ContentBlock") -> str:
    if part.type == "text":
        return part.text
    if part.type == "resource_link":
        return " ".join(filter(None, [part.title or part.name, f"<{part.uri}>", part.description]))
    if part.type == "resource":
        return f"<{part.resource.uri}>\n{getattr(part.resource, 'text', '(file left out)')}"
    return f"({part.type} left out)"


def _is_repeated(data: object, parts: list[str]) -> bool:
    """Most servers send their data as text too, and the Python SDK wraps plain text as data."""
    for part in parts:
        with suppress(ValueError, RecursionError):
            if data == {"result": part} or data == json.loads(part):
                return True
    return False


async def _connected(url: str, token: str, use: Callable[["Client"], Awaitable[T]]) -> T:
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async def refuse_if_unauthorised(response: httpx2.Response) -> None:
        if response.status_code in (401, 403):
            raise ToolFailed("The tool's server refused ragchat's token.")

    http = await asyncio.to_thread(  # it loads the system's certificates
        httpx2.AsyncClient,
        headers={"Authorization": f"Bearer {token}"} if token else {},
        timeout=None,
        event_hooks={"response": [refuse_if_unauthorised]},
    )
    transport = streamable_http_client(url, http_client=http)
    async with http, Client(transport, validate_tool_results=False) as client:
        return await use(client)


def _forget(task: asyncio.Task[Any]) -> None:
    _abandoned.discard(task)
    if not task.cancelled():
        task.exception()  # or asyncio would log it, with whatever it quotes


def _explained(error: BaseException) -> ToolFailed:
    import httpx2
    from mcp import MCPError

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ToolFailed):
        return error
    if isinstance(error, httpx2.TransportError | httpx2.InvalidURL | OSError):
        return ToolFailed("The tool's server could not be reached.")
    if isinstance(error, MCPError):
        return ToolFailed(f"The tool's server reported an error: {clean_text(str(error))[:300]}")
    return ToolFailed("The tool's server did not answer as an MCP server does.")
