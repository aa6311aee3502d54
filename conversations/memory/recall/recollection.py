"""Chooses what of a person's memory bears on a question."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from conversations.memory.facts.timeline import KnownFact, Status, facts_in, scope_of_conversation
from conversations.memory.models import MemoryState
from conversations.memory.reading.statements import is_about_oneself, is_pleasantry, only_asks
from conversations.memory.recall import cache
from conversations.memory.recall.index import Reach
from conversations.memory.recall.progress import progress_of
from conversations.memory.recall.search import (
    FACT,
    Memory,
    as_memory,
    is_plainly_about,
    rank_facts,
    recall_turns,
    subject_of,
    vector_for,
)
from conversations.memory.recall.usable import Usable, usable_in
from conversations.memory.state import state_of
from conversations.models import Conversation, Turn
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of
from ragchat.accounts.models import User
from ragchat.base.errors import SignedOut
from ragchat.inference.providers import NOTHING, Kept

_MOST_FACTS = 5
_MOST_LINKED = 3
_MOST_STEERING = 3
_MOST_TURNS = 8
_FACT_MEANING = 0.25
_TURN_MEANING = 0.42
_TOLD_MEANING = 0.12  # for what people ask about themselves, which no document will answer
_COVERAGE = 0.6
_LONGEST_TURN = 700  # characters
_IDENTIFIES = re.compile(r"(?!\d{4}-\d\d\b)(?<![\d-])\d(?:[ -]?\d){4}")
_LOOKS_BACK = re.compile(
    r"\b(?:did (?:i|you|we)|(?:i|you|we) (?:said|told|\w{2,}ed)|used? to|before|last time)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Recollection:
    standing: tuple[Memory, ...] = ()  # what every prompt has, the most needed first
    relevant: tuple[Memory, ...] = ()
    cache_hit: bool | None = None  # None if no past turns were searched
    notice: str = ""
    progress: tuple[Memory, ...] = ()  # of the project's other conversations

    def narrowed(self) -> "Recollection":
        """Without the turns that only might bear on it, which would distract a small model."""
        kept = (m for m in self.relevant if m.kind == FACT or "date" in m.why or _is_close(m))
        return replace(self, relevant=tuple(kept), progress=())

    @property
    def steering(self) -> list[Memory]:
        """The facts whose names tell the search of the documents what "my state" is."""
        facts = [each for each in self.relevant if each.kind == FACT and each.names]
        return [each for each in facts if not (each.sensitive or each.held_until)][:_MOST_STEERING]


def recollect(
    user: User,
    conversation: Conversation,
    question: str,
    window_start: int = 0,
    *,
    turns: bool = True,
    profile: bool = False,
    looks_back: bool = False,
    kept: Kept = NOTHING,
) -> Recollection:
    """`window_start` is the number of the window's first turn, or 0 if it holds them all.

    With `profile`, every ordinary fact is standing, and not just the core and pinned ones.
    """
    state = state_of(user.pk)
    usable, notice = Usable(), ""
    if not (conversation.temporary or kept.memory):
        usable = usable_in(state, scope_of_conversation(conversation), conversation.project_id)
        notice = _notice(state)
    usable = replace(usable, kept=kept)
    without = usable.reach.without | {conversation.pk}
    reach = replace(
        usable.reach, without=without, conversation=conversation.pk, before=window_start
    )
    if not turns:
        reach = Reach(shared=False)
    searches_turns = reach.shared or reach.before
    if not usable.facts and not searches_turns:
        return Recollection(notice=notice)
    cache_hit = cache.holds(state) if searches_turns else None
    looks_back = looks_back or bool(_LOOKS_BACK.search(question))
    relevant = _relevant(state, usable, question, reach, looks_back) if question else ()
    progress = progress_of(conversation, usable) if turns else ()
    return Recollection(_standing(usable.current, profile), relevant, cache_hit, notice, progress)


def _notice(state: MemoryState) -> str:
    if state.awaited_hosts:
        return f"{state.why_paused} You can do that on the Memory page."
    if state.is_active and state.to_forget:
        return "What you asked me to forget is not being used. Confirm it on the Memory page."
    return ""


def count_recallable(usable: Usable, asked_in: Conversation) -> int:
    """The other conversations in which they said something that may be recalled."""
    reach = usable.reach
    turns = Turn.objects.filter(owner=asked_in.owner_id, role="user", recall_entry__shared=True)
    turns = turns.filter(off_branch=False).exclude(conversation__in=[*reach.without, asked_in.pk])
    if reach.only is not None:
        turns = turns.filter(conversation__in=reach.only)
    return turns.exclude(usable.barred).values("conversation").distinct().count() * reach.shared


def warm_memory(user: User) -> None:
    """So that the first question on a new socket does not wait for it to load."""
    state = state_of(user.pk)
    if state.is_active:
        with suppress(SignedOut):
            facts_in(state, None)
            cache.index_of(state)


def _standing(facts: list[KnownFact], profile: bool) -> tuple[Memory, ...]:
    ordinary = [fact for fact in reversed(facts) if not fact.row.sensitive]
    others = [fact for fact in ordinary if not fact.row.pinned]
    return (
        *(as_memory(fact, "pinned") for fact in ordinary if fact.row.pinned),
        *(as_memory(fact, "core") for fact in others if fact.row.core),
        *(
            as_memory(fact, "profile")
            for fact in others
            if profile and not fact.row.core and not _IDENTIFIES.search(fact.row.text)
        ),
    )


def _relevant(
    state: MemoryState, usable: Usable, question: str, reach: Reach, looks_back: bool
) -> tuple[Memory, ...]:
    vector = vector_for(question)
    facts = [fact for fact in usable.facts if looks_back or fact.status == Status.CURRENT]
    ranked = rank_facts(facts, question, vector)
    chosen = [memory for memory in ranked if _fact_bears(memory, question)][:_MOST_FACTS]
    chosen += _linked(chosen, ranked)

    # A turn that is only the source of a chosen fact adds nothing.
    chosen_ids = {memory.id for memory in chosen}
    told = {o.turn: o.quote for f in facts if f.row.pk in chosen_ids for o in f.origins}
    turns = [
        replace(memory, text=_part_that_bears(memory.text, question))
        for memory in recall_turns(state, usable, question, vector, reach, 5 * _MOST_TURNS)
        if _turn_bears(memory, question, looks_back)
        and (memory.id not in told or len(memory.text) > len(told[memory.id]) + 60)
    ]
    return (*chosen, *turns[:_MOST_TURNS])


def _fact_bears(fact: Memory, question: str) -> bool:
    if fact.sensitive:
        return is_plainly_about(question, fact)
    return fact.meaning >= _FACT_MEANING or fact.coverage >= _COVERAGE


def _linked(chosen: Sequence[Memory], ranked: Sequence[Memory]) -> list[Memory]:
    """One step on: the other facts about whoever or whatever these name."""
    names = [set(terms_of(name)) for memory in chosen for name in memory.names]
    return [
        replace(memory, why=("linked",))
        for memory in ranked
        if memory not in chosen and not memory.sensitive
        if any(name and name <= set(terms_of(memory.text)) for name in names)
    ][:_MOST_LINKED]


def _turn_bears(turn: Memory, question: str, looks_back: bool) -> bool:
    if looks_back and ("date" in turn.why or turn.meaning >= _FACT_MEANING):
        return True
    if (
        turn.grounds or only_asks(turn.text) or is_pleasantry(turn.text)
    ):  # documents speak for themselves
        return False
    if turn.role == Turn.Role.USER and is_about_oneself(question):
        return turn.meaning >= _TOLD_MEANING or "neighbour" in turn.why
    return _is_close(turn)


def _is_close(turn: Memory) -> bool:
    return turn.meaning >= _TURN_MEANING / (3 if turn.coverage >= _COVERAGE else 1)


def _part_that_bears(text: str, question: str) -> str:
    if len(text) <= _LONGEST_TURN:
        return text
    asked, sentences = subject_of(question), split_sentences(text)
    best = max(range(len(sentences)), key=lambda i: len(asked.intersection(terms_of(sentences[i]))))
    first = best - 1 if best and len(sentences[best - 1]) < _LONGEST_TURN // 3 else best
    return ("… " if first else "") + " ".join(sentences[first:])[:_LONGEST_TURN] + " …"
