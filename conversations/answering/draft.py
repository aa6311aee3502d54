"""An answer while it is being written: the pipeline fills it in, and sockets watch it."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from conversations.memory.search import Memory
from conversations.models import Turn
from knowledge.search.ranking import Hit


@dataclass
class Draft:
    text: str = ""
    status: str = Turn.Status.STREAMING
    mode: str = ""
    declined: bool = False
    general_knowledge: bool = False
    notice: str = ""
    turn_ids: Sequence[UUID] = ()
    sources: Sequence[Hit] = ()
    memories: Sequence[Memory] = ()
    query: str = ""
    query_turns: Sequence[UUID] = ()  # the earlier turns that the query drew on
    figures: dict[str, Any] = field(default_factory=dict)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def write(self, text: str) -> None:
        self.text += text
        self.wake_watchers()

    def wake_watchers(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            milliseconds = round((time.perf_counter() - start) * 1000, 1)
            self.figures.setdefault("milliseconds", {})[stage] = milliseconds
