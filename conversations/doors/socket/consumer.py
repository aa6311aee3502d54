"""The conversation socket. It only delivers: answers are written and stored elsewhere."""

import asyncio
import json
import logging
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import OperationalError

from conversations.answering import running
from conversations.answering.questions import show_turn
from conversations.answering.running import load_answer
from conversations.doors.shapes import describe_facts, steps_of
from conversations.doors.socket.access import Credentials
from conversations.doors.socket.frames import (
    Ask,
    Edit,
    Frame,
    Resume,
    Retry,
    Show,
    Stop,
    read_frame,
)
from conversations.doors.socket.relay import answer_events
from conversations.memory.recall.recollection import warm_memory
from conversations.models import Turn
from ragchat.accounts.models import User
from ragchat.base.api import Shape
from ragchat.base.errors import RateLimited, Refusal, as_outage
from ragchat.base.notices import conversation_group, deliver_on, user_group
from ragchat.base.threads import ahead_of_need, in_thread

logger = logging.getLogger(__name__)

_CLOSE_CODE_BASE = 4000  # plus the HTTP status: 4401 signed out, 4404 deleted
_HANDSHAKE_SECONDS = 2.5  # Daphne would cut it off at 5, which a proxy takes for a dead server


class ConversationSocket(AsyncWebsocketConsumer):
    async def dispatch(self, message: dict[str, Any]) -> None:
        try:
            await super().dispatch(message)
        except OperationalError:
            # Access cannot be checked, nor a notice followed. The client reconnects and looks.
            logger.warning("A socket was closed, since the database is not available.")
            await self.close(_CLOSE_CODE_BASE + 503)

    async def connect(self) -> None:
        self.conversation_id: UUID = self.scope["url_route"]["kwargs"]["conversation_id"]
        self.wants_html = parse_qs(self.scope["query_string"]).get(b"html") == [b"true"]
        self.relays: dict[UUID, asyncio.Task[None]] = {}
        self.last_asked: UUID | None = None
        try:
            self.credentials = Credentials.of(self.scope)
            looking = in_thread(self.credentials.user_in, self.conversation_id)
            user = await asyncio.wait_for(asyncio.shield(looking), _HANDSHAKE_SECONDS)
        except Refusal:
            await self.close()
            return
        except TimeoutError:
            raise OperationalError from None
        # Channels leaves these groups by itself when the socket closes.
        self.groups = [user_group(user.pk), conversation_group(self.conversation_id)]
        for group in self.groups:
            await self.channel_layer.group_add(group, self.channel_name)
        deliver_on(asyncio.get_running_loop())
        await self.accept()
        self.warming = asyncio.create_task(ahead_of_need(warm_memory, user))

    async def disconnect(self, code: int) -> None:
        self._end_relays()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            if user := await self._user():
                await self._act(user, read_frame(text_data))
        except Refusal as refusal:
            await self._refuse(refusal)
        except Exception as error:
            if outage := as_outage(error):
                await self._refuse(outage)
                return
            logger.exception("A frame could not be handled.")
            await self._send(type="error", code="server_error", detail="Something went wrong.")

    async def access_changed(self, notice: dict[str, str]) -> None:
        await self._user()

    async def turns_erased(self, notice: dict[str, str]) -> None:
        await running.end_unwanted(self.conversation_id)
        if await self._user():
            await self._send(type="changed")

    async def notices_missed(self, notice: dict[str, str]) -> None:
        await self.turns_erased(notice)

    async def branch_changed(self, notice: dict[str, str]) -> None:
        await self._send(type="changed")

    async def memory_updated(self, notice: dict[str, str]) -> None:
        if user := await self._user():
            facts = await in_thread(describe_facts, user, set(map(UUID, notice["facts"].split())))
            if facts:
                await self._send(type="memory_updated", memories=facts)

    async def steps_changed(self, notice: dict[str, str]) -> None:
        if await self._user():
            await self._send_steps(UUID(notice["turn"]))

    async def _send_steps(self, answer_id: UUID) -> None:
        answers = Turn.objects.filter(pk=answer_id, conversation=self.conversation_id)
        if steps := (await in_thread(steps_of, answers))[answer_id]:
            await self._send(type="steps", turn=str(answer_id), steps=steps)

    async def answer_started(self, notice: dict[str, str]) -> None:
        """Lets a second tab know that there is an answer to join."""
        if notice["turn"] != str(self.last_asked):
            await self._send(type="changed")

    async def _act(self, user: User, frame: Frame) -> None:
        conversation_id = self.conversation_id
        match frame:
            case Ask(content=content, key=key):
                await self._started(await running.ask(user, conversation_id, content, key))
            case Retry(turn=turn):
                await self._started(await running.retry(user, conversation_id, turn))
            case Edit(turn=turn, content=content, key=key):
                await self._started(await running.edit(user, conversation_id, turn, content, key))
            case Show(turn=turn):
                await in_thread(show_turn, user, conversation_id, turn)
            case Resume(turn=turn, offset=offset):
                if (await in_thread(load_answer, conversation_id, turn)).has_steps:
                    await self._send_steps(turn)
                self._start_relay(turn, offset)
            case Stop():
                await running.stop(conversation_id)

    async def _user(self) -> User | None:
        """Closes the socket if its user has signed out or its conversation is gone."""
        try:
            return await in_thread(self.credentials.user_in, self.conversation_id)
        except Refusal as refusal:
            self._end_relays()
            await self._refuse(refusal)
            await self.close(_CLOSE_CODE_BASE + refusal.status)
            return None

    async def _started(self, answer_id: UUID) -> None:
        self.last_asked = answer_id
        await self._send(type="started", turn=str(answer_id))
        self._start_relay(answer_id, 0)

    def _start_relay(self, answer_id: UUID, offset: int) -> None:
        if earlier := self.relays.get(answer_id):
            earlier.cancel()
        self.relays = {turn: relay for turn, relay in self.relays.items() if not relay.done()}
        self.relays[answer_id] = asyncio.create_task(self._relay(answer_id, offset))

    def _end_relays(self) -> None:
        for relay in self.relays.values():
            relay.cancel()

    async def _relay(self, answer_id: UUID, offset: int) -> None:
        try:
            events = answer_events(self.conversation_id, answer_id, offset, self.wants_html)
            async for event in events:
                await self._send(**event)
        except Refusal as refusal:
            await self._refuse(refusal)
        except Exception:
            # Closing makes the client reconnect and resume, rather than wait for ever.
            logger.exception("Answer %s could not be relayed.", answer_id)
            await self.close(_CLOSE_CODE_BASE + 500)

    async def _refuse(self, refusal: Refusal) -> None:
        wait = {"retry_after": refusal.retry_after} if isinstance(refusal, RateLimited) else {}
        await self._send(type="error", code=refusal.code, detail=refusal.detail, **wait)

    async def _send(self, **event: Any) -> None:
        await self.send(json.dumps(event, ensure_ascii=False, default=Shape.plain))
