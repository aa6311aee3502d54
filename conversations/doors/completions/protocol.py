"""Words an answer as a chat completion, whole or as a stream of events."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from typing import Any, Literal

from conversations.doors.completions.errors import error_body
from conversations.doors.completions.progress import AboutCompletionShape, Outcome, Progress
from conversations.doors.shapes import CitationShape
from ragchat.base.api import Shape
from ragchat.base.errors import Refusal, as_outage
from ragchat.inference.tokens import estimate_tokens

logger = logging.getLogger(__name__)

_KEEP_ALIVE_SECONDS = 10  # a proxy cuts a stream that stays silent
_PAUSE_SECONDS = 0.02  # tokens that arrive within one pause go out as one chunk


class ReplyShape(Shape):
    role: Literal["assistant"]
    content: str
    refusal: None


class ChoiceShape(Shape):
    index: int
    message: ReplyShape
    logprobs: None
    finish_reason: Literal["stop", "length"]


class UsageShape(Shape):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class CompletionShape(Shape):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[ChoiceShape]
    usage: UsageShape
    citations: list[CitationShape]
    ragchat: AboutCompletionShape


class Completion:
    def __init__(self, progress: Progress, model: str, question: str) -> None:
        self._progress, self._question = progress, question
        self._head: dict[str, Any] = {
            "id": f"chatcmpl-{progress.id}",
            "created": int(time.time()),
            "model": model,
        }

    async def whole(self) -> CompletionShape:
        return self._describe(await self._progress.outcome())

    async def events(self, with_usage: bool) -> AsyncIterator[str]:
        try:
            async for event in self._chunks(with_usage):
                yield event
            yield "data: [DONE]\n\n"
        except Exception as error:
            if refusal := error if isinstance(error, Refusal) else as_outage(error):
                yield _event(error_body(refusal.status, refusal.detail, refusal.code))
            else:
                logger.exception("Completion %s failed.", self._progress.id)
                yield _event(error_body(500, "Something went wrong on the server."))
        finally:
            self._progress.leave()

    async def _chunks(self, with_usage: bool) -> AsyncIterator[str]:
        sent = ""
        yield self._delta({"role": "assistant", "content": ""})
        async for state in _with_silences(self._progress.states):
            if state is None:
                yield ": waiting\n\n"
            elif isinstance(state, Outcome):
                whole = self._describe(state).plain()
                added = {"citations": whole["citations"], "ragchat": whole["ragchat"]}
                yield self._delta({}, whole["choices"][0]["finish_reason"], **added)
                if with_usage:
                    yield self._chunk([], usage=whole["usage"])
                return
            elif not sent.startswith(state):
                # What proved to be a model's reasoning cannot be taken back in this protocol.
                text = state[len(sent) :] if state.startswith(sent) else f"\n\n{state}"
                sent = state
                yield self._delta({"content": text})
                await asyncio.sleep(_PAUSE_SECONDS)

    def _delta(self, delta: dict[str, str], reason: str | None = None, **more: object) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
        return self._chunk([choice], **more)

    def _chunk(self, choices: list[dict[str, Any]], **more: object) -> str:
        return _event({**self._head, "object": "chat.completion.chunk", "choices": choices, **more})

    def _describe(self, outcome: Outcome) -> CompletionShape:
        choice = ChoiceShape(
            index=0,
            message=ReplyShape(role="assistant", content=outcome.content, refusal=None),
            logprobs=None,
            finish_reason="length" if outcome.figures.get("cut_short") else "stop",
        )
        return CompletionShape(
            **self._head,
            object="chat.completion",
            choices=[choice],
            usage=self._usage(outcome),
            citations=list(outcome.citations),
            ragchat=outcome.about,
        )

    def _usage(self, outcome: Outcome) -> UsageShape:
        """The chat model's own counts, or else estimates."""
        figures = outcome.figures
        prompt = figures.get("prompt_tokens") or figures.get("estimated_prompt_tokens")
        prompt = prompt or estimate_tokens(self._question)
        answer = figures.get("completion_tokens") or estimate_tokens(outcome.content)
        return UsageShape(
            prompt_tokens=prompt, completion_tokens=answer, total_tokens=prompt + answer
        )


def _event(data: dict[str, Any]) -> str:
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
