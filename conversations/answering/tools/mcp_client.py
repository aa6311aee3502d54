"""Talks to an MCP server that an admin configured. Every failure is a ToolFailed."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from django.conf import settings

from ragchat.base.text import clean_text
from ragchat.inference.tool_calls import ToolSpec

if TYPE_CHECKING:
    from mcp import Client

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

    return await _session(url, token, ask)


async def call_tool(url: str, token: str, name: str, arguments: dict[str, object]) -> str:
    result = await _session(url, token, lambda client: client.call_tool(name, arguments))
    parts = [getattr(part, "text", f"({part.type} left out)") for part in result.content]
    text = "\n".join(parts) or json.dumps(result.structured_content or "", ensure_ascii=False)
    text = clean_text(text[:LONGEST_RESULT])
    if result.is_error:
        raise ToolFailed(f"The tool reported an error: {text}")
    return text


async def _session(url: str, token: str, use: Callable[["Client"], Awaitable[T]]) -> T:
    await asyncio.to_thread(import_module, "mcp")  # slow, and most sites never need it
    # A task of its own, since closing a session with a server that hangs takes seconds more.
    task = asyncio.create_task(_connected(url, token, use))
    _abandoned.add(task)
    task.add_done_callback(_forget)
    try:
        done, _ = await asyncio.wait([task], timeout=settings.TOOL_SECONDS)
    finally:
        task.cancel()
    if not done:
        raise ToolFailed(f"The tool's server did not answer in {settings.TOOL_SECONDS:g} seconds.")
    if error := task.exception():
        raise _explained(error) from None
    return task.result()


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
