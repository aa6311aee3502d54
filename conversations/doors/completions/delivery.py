"""What both of OpenAI's protocols do to deliver an answer, whole or as a stream of events."""

import asyncio
import json
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import Any, Generic, TypeVar

from conversations.doors.completions.annotations import Links
from conversations.doors.completions.errors import error_body
from conversations.doors.completions.progress import Outcome, Progress
from ragchat.base.api import Shape
from ragchat.base.errors import Refusal, as_outage
from ragchat.inference.tokens import estimate_tokens

logger = logging.getLogger(__name__)

S = TypeVar("S", bound=Shape)
_KEEP_ALIVE_SECONDS = 10  # a proxy cuts a stream that stays silent
_PAUSE_SECONDS = 0.02  # tokens that arrive within one pause go out as one chunk


class Delivery(ABC, Generic[S]):
    def __init__(self, progress: Progress, model: str, question: str, links: Links) -> None:
        self._progress, self._model, self._question, self._links = progress, model, question, links
        self._created = int(time.time())

    async def whole(self) -> S:
        outcome = await self._progress.outcome()
        return self._describe(outcome, outcome.content)

    async def events(self) -> AsyncIterator[str]:
        try:
            async for event in self._follow():
                yield event
        except Exception as error:
            if refusal := error if isinstance(error, Refusal) else as_outage(error):
                yield self._failure(error_body(refusal.status, refusal.detail, refusal.code))
            else:
                logger.exception("Completion %s failed.", self._progress.id)
                yield self._failure(error_body(500, "Something went wrong on the server."))
        finally:
            self._progress.leave()

    async def _follow(self) -> AsyncIterator[str]:
        latest = sent = ""
        yield self._opening()
        async for state in _with_silences(self._progress.states):
            if state is None:
                yield ": waiting\n\n"
            elif isinstance(state, Outcome):
                yield self._ending(self._describe(state, sent))
                return
            elif not latest.startswith(state):
                # What proved to be a model's reasoning cannot be taken back in these protocols.
                text = state[len(latest) :] if state.startswith(latest) else f"\n\n{state}"
                latest, sent = state, sent + text
                yield self._addition(text)
                await asyncio.sleep(_PAUSE_SECONDS)

    def _tokens(self, outcome: Outcome) -> tuple[int, int]:
        """Of the prompt and the answer: the chat model's own counts, or else estimates."""
        figures = outcome.figures
        prompt = figures.get("prompt_tokens") or figures.get("estimated_prompt_tokens")
        answer = figures.get("completion_tokens") or estimate_tokens(outcome.content)
        return prompt or estimate_tokens(self._question), answer

    @abstractmethod
    def _describe(self, outcome: Outcome, text: str) -> S:
        """`text` is the answer as the client has it."""

    @abstractmethod
    def _opening(self) -> str: ...

    @abstractmethod
    def _addition(self, text: str) -> str: ...

    @abstractmethod
    def _ending(self, whole: S) -> str: ...

    @abstractmethod
    def _failure(self, body: dict[str, Any]) -> str: ...


def as_event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"


async def _with_silences(
    states: AsyncIterator[str | Outcome],
) -> AsyncIterator[str | Outcome | None]:
    while True:
        step = asyncio.ensure_future(anext(states))
        try:
            while not (await asyncio.wait([step], timeout=_KEEP_ALIVE_SECONDS))[0]:
                yield None
        finally:
            step.cancel()
        yield step.result()
