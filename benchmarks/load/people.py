"""People who ask over the socket as the chat page does, with a cookie and rendered answers."""

import asyncio
import json
import time
import uuid
from dataclasses import dataclass

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from benchmarks.load.model import ANSWER_TOKENS
from tests.support.clients import Client

_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Outcome:
    is_first: bool
    milliseconds: float  # from sending the question to its first delta
    error: str


class Person:
    def __init__(self, server, token, cookie, questions):
        self._client, self._cookie, self._questions = Client(server, token), cookie, questions
        self._socket, self._left, self._is_first = None, [], True

    async def open_conversation(self):
        await self.leave()
        server, conversation = self._client.server, await asyncio.to_thread(self._client.start)
        self._socket = await connect(
            f"ws://127.0.0.1:{server.port}/ws/conversations/{conversation}/?html=true",
            origin=server.url,
            additional_headers={"Cookie": self._cookie},
            open_timeout=_PATIENCE_SECONDS,
            ping_interval=None,
            proxy=None,
        )
        self._left, self._is_first = list(self._questions.conversation()), True

    async def leave(self):
        if self._socket:
            await self._socket.close()

    async def introduce_self(self):
        await asyncio.to_thread(
            lambda: self._client.ask(self._client.start(), self._questions.introduction())
        )

    async def ask_next(self):
        if not self._left:
            await self.open_conversation()
        is_first, self._is_first = self._is_first, False
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return Outcome(is_first, *await self._ask(self._left.pop(0)))
        except (TimeoutError, WebSocketException) as error:
            self._left = []
            return Outcome(is_first, _PATIENCE_SECONDS * 1000, type(error).__name__)

    async def _ask(self, question):
        frame = {"type": "ask", "content": question, "client_id": str(uuid.uuid4())}
        sent, waited, text = time.perf_counter(), None, ""
        await self._socket.send(json.dumps(frame))
        while (event := json.loads(await self._socket.recv()))["type"] not in ("done", "error"):
            if event["type"] == "delta":
                waited = waited or time.perf_counter() - sent
                text += event["text"]
        return 1000 * (waited or time.perf_counter() - sent), _fault_in(event, text)


def _fault_in(event, text):
    """Anything but the model's whole answer with sources, since a decline would be quicker."""
    if event["type"] == "error":
        return event["code"]
    turn = event["turn"]
    if turn["status"] != "complete" or turn["mode"] != "model":
        return f"{turn['status']} and {turn['mode']}"
    if text != turn["content"] or len(text.split()) != ANSWER_TOKENS:
        return "wrong text"
    return "" if turn["sources"] else "no sources"
