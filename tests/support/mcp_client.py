"""The official MCP client, signed in as a test client is."""

import asyncio

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.clients import http_client


def session(client, use, mode="auto"):
    async def connected():
        http = http_client(client.server, kind=httpx2.AsyncClient, headers=client.headers)
        transport = streamable_http_client(f"{client.server.url}/mcp", http_client=http)
        async with http, Client(transport, mode=mode) as mcp:
            return await use(mcp)

    return asyncio.run(connected())
