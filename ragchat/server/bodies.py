"""Receives a request's body: encrypted, never whole in memory, and no more than its route takes.

Daphne alone would take any amount from anyone, before Django could refuse it.
"""

import asyncio
import io
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from daphne.http_protocol import WebRequest
from django.conf import settings
from django.urls import Resolver404, resolve

from ragchat.base.uploads import new_spool
from ragchat.server.error_pages import too_large
from ragchat.server.proxies import with_prefix

_ENVELOPE_BYTES = 2**20  # for the fields that come with a file
_LINGER_SECONDS = 1  # closing on a client that is still sending could lose it the reply


class SpooledRequest(WebRequest):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse each upload in memory, on the event loop, and nothing reads that.
        super().__init__(*args, **kwargs | {"parsePOSTFormSubmission": False})
        self._received, self._is_refused = 0, False
        self._limit: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def gotLength(self, length: int | None) -> None:
        self.content, self.spool = io.BytesIO(), new_spool()
        self._check(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        self._check(self._received)
        if not self._is_refused:
            self.spool.write(data)

    def process(self) -> None:
        if not self._is_refused:
            super().process()

    def connectionLost(self, reason: object) -> None:
        if self.content and not self.application_queue:  # or else Django has it, and closes it
            self.spool.close()
        super().connectionLost(reason)

    def _check(self, size: int) -> None:
        if size <= self._limit or self._is_refused:
            return
        # Twisted tells a request its own method and path only after the body.
        path = unquote(self.channel._path.partition(b"?")[0])
        path = with_prefix(path).removeprefix(settings.PATH_PREFIX)
        megabytes = _megabytes_for(self.channel._command.decode(), path)
        if megabytes:
            self._limit = megabytes * 2**20 + _ENVELOPE_BYTES
        if size > self._limit:
            self._refuse(path, megabytes or self._limit / 2**20)

    def _refuse(self, path: str, megabytes: float) -> None:
        self._is_refused = True
        self.spool.close()
        self.requestHeaders.removeHeader(b"Expect")  # or Twisted would ask for the body
        reply = too_large(path, megabytes)
        reply["Content-Length"], reply["Connection"] = len(reply.content), "close"
        self.transport.write(b"HTTP/1.1 413 Content Too Large\r\n" + reply.serialize())
        asyncio.get_running_loop().call_later(_LINGER_SECONDS, self.loseConnection)


def _megabytes_for(method: str, path: str) -> int | None:
    with suppress(Resolver404, AttributeError, KeyError):  # only a REST route takes more
        view: Any = resolve(path).func
        megabytes: int | None = view.cls.routes[method].megabytes
        return megabytes
    return None
