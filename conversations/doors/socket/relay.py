"""Turns an answer's progress into socket events."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any
from uuid import UUID

from conversations.answering.running import answers_under_way, draft_of, follow, load_answer
from conversations.doors.shapes import SourceShape, describe_turn, sources_of, sources_shown
from conversations.history.markdown import render_answer
from conversations.models import Turn
from ragchat.base.threads import in_thread

# Tokens that arrive within one pause go out as one delta.
_PAUSE_SECONDS = 0.02
_UPDATES_A_SECOND = 60  # shared by all answers, so that a crowd leaves time for new questions
_RENDERING_PAUSE_SECONDS = 0.1
_IDLE_PER_RENDERING = 10  # a long answer is rendered less often, in step with what it costs


async def answer_events(
    conversation_id: UUID, answer_id: UUID, offset: int, html: bool
) -> AsyncIterator[dict[str, Any]]:
    turn, seen, saw_it_begin = str(answer_id), "", False
    sources: list[SourceShape] | None = None
    async for state in follow(conversation_id, answer_id):
        if isinstance(state, Turn):
            if offset > len(state.content):  # its process was killed before it had saved that much
                yield {"type": "reset", "turn": turn}
                if state.content:
                    yield {"type": "delta", "turn": turn, "offset": 0, "text": state.content}
            yield {"type": "done", "turn": await in_thread(describe_turn, state, html)}
            return
        saw_it_begin |= not state
        if state == seen:
            continue
        if not state.startswith(seen):
            yield {"type": "reset", "turn": turn}
            offset = 0
        seen = state
        if len(state) > offset:
            yield {"type": "delta", "turn": turn, "offset": offset, "text": state[offset:]}
            offset = len(state)
        pause = _PAUSE_SECONDS
        if html:
            draft = draft_of(answer_id)  # a step may have found more
            if sources is None or (draft and len(draft.sources) > len(sources)):
                # Access to the first was checked just now. Later, it may have ended.
                sources = (
                    sources_shown(draft.sources)
                    if draft and saw_it_begin and sources is None
                    else await in_thread(_load_sources, conversation_id, answer_id)
                )
                yield {"type": "sources", "turn": turn, "sources": sources}
            started = time.perf_counter()
            rendered = await in_thread(render_answer, state, [s.number for s in sources])
            cost = time.perf_counter() - started
            pause = min(max(_RENDERING_PAUSE_SECONDS, cost * _IDLE_PER_RENDERING), 1)
            yield {"type": "rendered", "turn": turn, "html": rendered}
        await asyncio.sleep(max(pause, min(answers_under_way() / _UPDATES_A_SECOND, 0.5)))


def _load_sources(conversation_id: UUID, answer_id: UUID) -> list[SourceShape]:
    return sources_of(load_answer(conversation_id, answer_id))
