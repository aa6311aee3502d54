"""OpenAI's client, set up to reach the configured server and no other."""

from __future__ import annotations

import os
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.chat_errors import ChatError

_CONNECT_SECONDS = 5
_IDLE_CONNECTIONS = 8
_IDLE_SECONDS = 4  # vLLM and llama.cpp hang up after five
if TYPE_CHECKING:
    from openai import AsyncOpenAI


def import_sdk() -> None:
    # The HTTP client would import the last two on the event loop, during its first request.
    for module in ("openai", "httpcore2", "anyio._backends._asyncio"):
        with suppress(ModuleNotFoundError):
            import_module(module)


def new_client(config: ChatConfig) -> AsyncOpenAI:
    # The SDK insists on a key, and servers that need none ignore it.
    key = config.api_key.strip() or "unused"
    if not host_of(config.base_url) or not (key.isascii() and key.isprintable()):
        raise ChatError("misconfigured") from None
    import_sdk()
    import httpx2
    import openai

    # The SDK adds the headers named in this variable unless each is overridden.
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = [line.partition(":")[0].strip() for line in lines if ":" in line]
    omitted: dict[str, Any] = {
        name: openai.omit for name in names if name.lower() != "authorization"
    }
    address, _, query = config.base_url.partition("?")  # such as Azure's api-version
    try:
        client = openai.AsyncOpenAI(
            base_url=address,
            default_query=dict(parse_qsl(query)),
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


def host_of(url: str) -> str:
    """Empty unless the URL is one that can be requested."""
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return ""
    return (parts.hostname or "") if is_usable else ""
