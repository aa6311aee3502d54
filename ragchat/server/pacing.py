"""Makes a streamed response wait for a slow client. Daphne alone buffers all of it in memory."""

import asyncio
from typing import Any

from autobahn.websocket.types import ConnectionDeny
from daphne import http_protocol
from daphne.server import Server

from ragchat.server.bodies import SpooledRequest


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
        http_protocol.WebRequest = SpooledRequest  # Daphne has no option for it
        super().run()

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        queue = super().create_application(protocol, scope)
        if queue and isinstance(protocol, SpooledRequest):  # Daphne would copy it all into memory
            queue.put_nowait({"type": "http.request", "spool": protocol.spool, "more_body": True})
        return queue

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
