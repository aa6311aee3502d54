"""An answer while it is being written: the pipeline fills it in, and sockets watch it."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from conversations.assistants.personas import Persona
from conversations.history.citations import cited_numbers
from conversations.history.markdown import citations_in
from conversations.history.standing import Grounds, ground_of
from conversations.history.window import PastTurn, Window
from conversations.memory.recall.search import Memory
from conversations.models import Conversation, Turn
from knowledge.search.hits import Hit
from ragchat.accounts.models import User
from ragchat.inference.providers import NO_PROVIDER, Provider


@dataclass(frozen=True)
class Exchange:
    user: User
    question: Turn
    answer: Turn
    is_replay: bool = False
    persona: Persona = Persona()  # noqa: RUF009 (it is frozen)
    # Given by a client that holds the history itself. Nothing of the exchange is then stored.
    window: Window | None = None
    is_seen: bool = True  # or it is only scored
    provider: Provider = NO_PROVIDER  # the one that is being asked

    @property
    def is_stored(self) -> bool:
        return self.window is None

    @property
    def is_from_a_program(self) -> bool:
        return self.is_seen and not self.is_stored


@dataclass
class Draft:
    text: str = ""
    status: str = Turn.Status.STREAMING
    mode: str = ""
    declined: bool = False
    general_knowledge: bool = False
    is_by_a_capable_model: bool = False
    is_small_talk: bool = False  # and so it rewords no earlier answer
    is_private: bool = False
    was_linked: bool = False  # to some evidence, which other evidence then replaces
    notice: str = ""
    aside: str = ""  # follows the notice, however the answer goes
    window: Window = Window()  # noqa: RUF009 (it is frozen)
    turn_ids: Sequence[UUID] = ()
    sources: Sequence[Hit] = ()
    pictures: Sequence[UUID] = ()  # the attached files that its model saw
    memories: Sequence[Memory] = ()
    marks: list[tuple[int, int]] = field(default_factory=list)  # a memory's number, and where
    results: list[str] = field(default_factory=list)  # of its steps, less sources and memories
    model: str = ""
    query: str = ""
    query_turns: Sequence[UUID] = ()  # the earlier turns that the query drew on
    figures: dict[str, Any] = field(default_factory=dict)
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    asked_at: float = field(default_factory=time.perf_counter)

    @property
    def turns(self) -> list[PastTurn]:
        """Those of the window that it is shown."""
        return [turn for turn in self.window.turns if turn.id in self.turn_ids]

    @property
    def grounds(self) -> Grounds:
        """Of all that it is shown."""
        earlier = [turn.grounds for turn in self.turns] + [each.grounds for each in self.memories]
        return self.window.summary_grounds.union(map(ground_of, self.sources), *earlier)

    def is_after_memory(self, conversation_id: UUID) -> bool:
        """Whether it is shown any, since nothing can tell for certain what it made of one."""
        in_turns = any(turn.after_memory for turn in self.turns)
        in_recall = any(
            m.after_memory or m.conversation_id != conversation_id for m in self.memories
        )
        return in_turns or in_recall or self.window.summary_after_memory

    def cited(self) -> set[int]:
        """Only a model that cannot be relied on to name its sources has them worked out."""
        named = citations_in(self.text, range(1, len(self.sources) + 1))
        if self.declined or self.mode != Turn.Mode.MODEL or (named and self.is_by_a_capable_model):
            return named
        return cited_numbers(self.text, [hit.text for hit in self.sources])

    def write(self, text: str) -> None:
        if not self.text:
            self.note_time("first_token", self.asked_at)
        self.text += text
        self.wake_watchers()

    def summary(self) -> dict[str, Any]:
        """For the log."""
        names = ("milliseconds", "prompt_tokens", "completion_tokens", "model_error", "arm")
        figures = {name: self.figures[name] for name in names if name in self.figures}
        return {"mode": self.mode, "declined": self.declined, **figures}

    def wake_watchers(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        offset = time.perf_counter() - self.asked_at
        try:
            yield
        finally:
            self.note_time(stage, self.asked_at + offset)

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Stops every clock of the answer, while it waits for a person."""
        start = time.perf_counter()
        try:
            yield
        finally:
            self.asked_at += time.perf_counter() - start

    def note_time(self, stage: str, since: float) -> None:
        milliseconds = round((time.perf_counter() - since) * 1000, 1)
        self.figures.setdefault("milliseconds", {})[stage] = milliseconds


def unstored_exchange(user: User, text: str, window: Window) -> Exchange:
    """Its rows are never saved. It has the memory of a conversation that is in no project."""
    conversation = Conversation(owner=user)
    question = Turn(conversation=conversation, owner=user, role=Turn.Role.USER, content=text)
    answer = Turn(conversation=conversation, owner=user, role=Turn.Role.ASSISTANT)
    return Exchange(user, question, answer, window=window)
