"""Words an answer as a chat completion, whole or as a stream of events."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from conversations.doors.completions.errors import error_body
from conversations.doors.completions.progress import Outcome, Progress
from ragchat.base.errors import Refusal, as_outage
from ragchat.inference.tokens import estimate_tokens

logger = logging.getLogger(__name__)

_KEEP_ALIVE_SECONDS = 10  # a proxy cuts a stream that stays silent
_PAUSE_SECONDS = 0.02  # tokens that arrive within one pause go out as one chunk
_CITATION = (
    "number",
    "document_id",
    "attachment_id",
    "filename",
    "page",
    "heading",
    "text",
    "cited",
)
_ABOUT = ("status", "declined", "mode", "notice", "general_knowledge", "ai_generated")


class Completion:
    def __init__(self, progress: Progress, model: str, question: str) -> None:
        self._progress, self._question = progress, question
        self._head = {"id": f"chatcmpl-{progress.id}", "created": int(time.time()), "model": model}

    async def whole(self) -> dict[str, Any]:
        outcome = await self._progress.outcome()
        message = {"role": "assistant", "content": outcome.turn["content"], "refusal": None}
        return {
            **self._head,
            "object": "chat.completion",
            "choices": [_choice(outcome, message=message)],
            "usage": self._usage(outcome),
            **_additions(outcome),
        }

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
        yield self._chunk([_choice(delta={"role": "assistant", "content": ""})])
        async for state in _with_silences(self._progress.states):
            if state is None:
                yield ": waiting\n\n"
            elif isinstance(state, Outcome):
                yield self._chunk([_choice(state, delta={})], **_additions(state))
                if with_usage:
                    yield self._chunk([], usage=self._usage(state))
                return
            elif not sent.startswith(state):
                # What proved to be a model's reasoning cannot be taken back in this protocol.
                text = state[len(sent) :] if state.startswith(sent) else f"\n\n{state}"
                sent = state
                yield self._chunk([_choice(delta={"content": text})])
                await asyncio.sleep(_PAUSE_SECONDS)

    def _chunk(self, choices: list[dict[str, Any]], **more: object) -> str:
        return _event({**self._head, "object": "chat.completion.chunk", "choices": choices, **more})

    def _usage(self, outcome: Outcome) -> dict[str, int]:
        """The chat model's own counts, or else estimates."""
        figures = outcome.figures
        prompt = figures.get("prompt_tokens") or figures.get("estimated_prompt_tokens")
        prompt = prompt or estimate_tokens(self._question)
        answer = figures.get("completion_tokens") or estimate_tokens(outcome.turn["content"])
        return {
            "prompt_tokens": prompt,
            "completion_tokens": answer,
            "total_tokens": prompt + answer,
        }


def _choice(outcome: Outcome | None = None, **said: object) -> dict[str, Any]:
    reason = outcome and ("length" if outcome.figures.get("cut_short") else "stop")
    return {"index": 0, **said, "logprobs": None, "finish_reason": reason}


def _additions(outcome: Outcome) -> dict[str, Any]:
    turn = outcome.turn
    memories = [{name: each[name] for name in ("kind", "id", "text")} for each in turn["memories"]]
    return {
        "citations": [{name: source[name] for name in _CITATION} for source in turn["sources"]],
        "ragchat": {"turn": turn["id"], "memories": memories} | {n: turn[n] for n in _ABOUT},
    }


def _event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data, cls=DjangoJSONEncoder)}\n\n"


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
