"""An answer under way, stored or not, as the OpenAI-compatible route follows it."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from ragchat.base.errors import Refusal


class AnswerFailed(Refusal):
    code = "answer_failed"
    status = 502


@dataclass(frozen=True)
class Outcome:
    turn: dict[str, Any]  # as REST describes one
    figures: dict[str, Any]


@dataclass(frozen=True)
class Progress:
    id: UUID
    states: AsyncIterator[str | Outcome]  # all the text so far, again and again, and then the end
    leave: Callable[[], object]  # for when nobody is waiting any longer

    async def outcome(self) -> Outcome:
        try:
            return await anext(state async for state in self.states if isinstance(state, Outcome))
        finally:
            self.leave()
