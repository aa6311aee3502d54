"""Makes a streamed response wait for a slow client. Daphne alone buffers all of it in memory.

It would also leave a large request on the disk as it is.
"""

import asyncio
from typing import Any

from autobahn.websocket.types import ConnectionDeny
from daphne import http_protocol
from daphne.server import Server

from ragchat.base.uploads import new_spool


class _SpooledRequest(http_protocol.WebRequest):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse each upload in memory, on the event loop, and nothing reads that.
        super().__init__(*args, **kwargs | {"parsePOSTFormSubmission": False})

    def gotLength(self, length: int | None) -> None:
        self.content = new_spool()


class _Valve:
    """What Twisted calls a push producer: it is told when the socket's buffer fills and drains."""

    def __init__(self) -> None:
        self.is_open = asyncio.Event()
        self.is_open.set()

    def pauseProducing(self) -> None:
        self.is_open.clear()

    def resumeProducing(self) -> None:
        self.is_open.set()

    stopProducing = resumeProducing


class PacedServer(Server):  # type: ignore[misc]
    def run(self) -> None:
        http_protocol.WebRequest = _SpooledRequest  # Daphne has no option for it
        super().run()

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if message.get("code") == 4503 and protocol.state == protocol.STATE_CONNECTING:
            # Daphne refuses every handshake with a 403, on which clients give up.
            protocol.handshake_deferred.errback(ConnectionDeny(503))  # type: ignore[no-untyped-call]
            self.protocol_disconnected(protocol)
            return
        if not message.get("more_body") or protocol.channel is None or protocol.finished:
            await super().handle_reply(protocol, message)
            return
        valve = _Valve()
        protocol.registerProducer(valve, streaming=True)
        try:
            await super().handle_reply(protocol, message)
            await valve.is_open.wait()
        finally:
            if protocol.channel is not None:
                protocol.unregisterProducer()
