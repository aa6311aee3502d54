"""Chooses what of a person's memory bears on a question."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from conversations.history.standing import withheld_among
from conversations.memory.facts.timeline import KnownFact, Status, facts_in, scope_of_conversation
from conversations.memory.models import FactSource, MemoryState, UsedMemory
from conversations.memory.reading.sensitive import kinds_asked_about, sensitive_kinds
from conversations.memory.recall import cache
from conversations.memory.recall.index import Reach
from conversations.memory.recall.search import (
    FACT,
    Memory,
    as_memory,
    rank_facts,
    reach_of,
    recall_turns,
    subject_of,
    vector_for,
)
from conversations.memory.state import state_of
from conversations.models import Conversation, Turn
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of
from ragchat.accounts.models import User
from ragchat.base.errors import SignedOut

_MOST_STANDING = 20
_MOST_FACTS = 5
_MOST_TURNS = 4
_FACT_MEANING = 0.25
_TURN_MEANING = 0.42
_COVERAGE = 0.6
_LONGEST_TURN = 700  # characters
_LOOKS_BACK = re.compile(
    r"\b(?:i|you|we)(?:'ve| have| had| were| was| ever| last| just)* (?:said|told|asked|mentioned"
    r"|gave|discussed|talked|suggested|recommended|decided|agreed|asking|discussing|talking)\b"
    r"|\bdid (?:i|you|we) (?:\w+ )?(?:say|tell|ask|mention|give|discuss|talk|suggest|recommend"
    r"|decide|agree|answer)\b"
    r"|\b(?:last time|our (?:last |previous |earlier )?(?:chat|conversation))\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r".*[?？]$|(?:who|what|where|which|why|how|can|could|do|does|is|are|tell me)\b[^.!]*$",
    re.IGNORECASE,
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:used? to|before|previous\w*|former\w*|old|did i|was my|have i)\b", re.IGNORECASE
)
_ABOUT_SELF = re.compile(r"\b(?:i|my|me|mine|we|our)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Recollection:
    standing: tuple[Memory, ...] = ()  # core and pinned facts, which every prompt has
    relevant: tuple[Memory, ...] = ()
    cache_hit: bool | None = None  # None if no past turns were searched
    notice: str = ""


def recollect(
    user: User, conversation: Conversation, question: str, window_start: int, turns: bool = True
) -> Recollection:
    """`window_start` is the number of the window's first turn, or 0 if it holds them all."""
    state = state_of(user.pk)
    if conversation.temporary or not state.is_active:
        facts, reach = [], Reach(shared=False)
    else:
        scope = scope_of_conversation(conversation)
        facts, reach = facts_in(state, scope), reach_of(state, scope)
    reach = replace(
        reach,
        without=reach.without | {conversation.pk},
        conversation=conversation.pk,
        before=window_start,
    )
    if not turns:
        reach = Reach(shared=False)
    searches_turns = reach.shared or reach.before
    notice = ""
    if state.awaited_hosts and not conversation.temporary:
        notice = f"{state.why_paused} You can do that on the Memory page."
    if not facts and not searches_turns:
        return Recollection(notice=notice)
    cache_hit = cache.holds(state) if searches_turns else None
    relevant = _relevant(user, state, question, facts, reach) if question else ()
    return Recollection(_standing(facts), relevant, cache_hit, notice)


def warm_memory(user: User) -> None:
    """So that the first question on a new socket does not wait for it to load."""
    state = state_of(user.pk)
    if state.is_active:
        with suppress(SignedOut):
            facts_in(state, None)
            cache.index_of(state)


def _standing(facts: list[KnownFact]) -> tuple[Memory, ...]:
    always = [
        as_memory(fact, "pinned" if fact.row.pinned else "core")
        for fact in facts
        if fact.status == Status.CURRENT and (fact.row.core or fact.row.pinned)
        if not fact.row.sensitive
    ]
    return tuple(always[-_MOST_STANDING:])


def _relevant(
    user: User, state: MemoryState, question: str, facts: list[KnownFact], reach: Reach
) -> tuple[Memory, ...]:
    vector = vector_for(question)
    wanted = {Status.CURRENT, Status.SUPERSEDED if _ABOUT_THE_PAST.search(question) else None}
    ranked = rank_facts([fact for fact in facts if fact.status in wanted], question, vector)
    chosen = [memory for memory in ranked if _fact_bears(memory, question)][:_MOST_FACTS]

    # A turn that is only the source of a chosen fact adds nothing.
    chosen_ids = {memory.id for memory in chosen}
    told = {o.turn: o.quote for f in facts if f.row.pk in chosen_ids for o in f.origins}
    turns = [
        replace(memory, text=_part_that_bears(memory.text, question))
        for memory in recall_turns(user, state, question, vector, reach, facts, 2 * _MOST_TURNS)
        if _turn_bears(memory, question, reach)
        and (memory.id not in told or len(memory.text) > len(told[memory.id]) + 60)
    ]
    return (*chosen, *turns[:_MOST_TURNS])


def _fact_bears(fact: Memory, question: str) -> bool:
    if fact.sensitive:
        return _plainly_about(fact, question)
    return fact.meaning >= _FACT_MEANING or fact.coverage >= _COVERAGE


def _turn_bears(turn: Memory, question: str, reach: Reach) -> bool:
    looks_back = bool(_LOOKS_BACK.search(question))
    bears = (
        turn.meaning >= _TURN_MEANING
        or (turn.coverage >= _COVERAGE and turn.meaning >= _TURN_MEANING / 3)
        or (looks_back and ("date" in turn.why or turn.meaning >= _FACT_MEANING))
    )
    # An old question answers nothing, and documents speak for themselves, unless asked about.
    is_question = all(map(_ASKS.match, split_sentences(turn.text[:2000])))
    if not bears or ((is_question or turn.grounds) and not looks_back):
        return False
    is_elsewhere = turn.conversation_id != reach.conversation
    if is_elsewhere and turn.role == Turn.Role.USER and sensitive_kinds(turn.text):
        return _plainly_about(turn, question)
    return True


def _plainly_about(memory: Memory, question: str) -> bool:
    """By its kind, or by all that the question names; never by closeness of meaning alone."""
    about_someone = bool(_ABOUT_SELF.search(question)) or (
        bool(memory.speaker) and memory.speaker.casefold() in question.casefold()
    )
    same_kind = bool(sensitive_kinds(memory.text) & kinds_asked_about(question))
    is_close = memory.meaning >= _FACT_MEANING or memory.coverage > 0
    held = subject_of(question) <= set(terms_of(f"{memory.speaker} {memory.text}"))
    names_it = held and memory.meaning >= (_TURN_MEANING if memory.kind == FACT else 0.5)
    return (same_kind and is_close) or (about_someone and names_it)


def _part_that_bears(text: str, question: str) -> str:
    if len(text) <= _LONGEST_TURN:
        return text
    asked, sentences = subject_of(question), split_sentences(text)
    best = max(range(len(sentences)), key=lambda i: len(asked.intersection(terms_of(sentences[i]))))
    first = best - 1 if best and len(sentences[best - 1]) < _LONGEST_TURN // 3 else best
    return ("… " if first else "") + " ".join(sentences[first:])[:_LONGEST_TURN] + " …"


def memories_used(answers: Sequence[Turn]) -> list[tuple[UsedMemory, Turn | None]]:
    """Each with the turn in which it was last said. No copy is kept, so none outlives them."""
    used = UsedMemory.objects.filter(answer__in=answers).select_related("fact", "turn")
    sources = FactSource.objects.filter(fact__in=[each.fact_id for each in used if each.fact_id])
    in_order = sources.select_related("turn").order_by("turn__created_at")
    latest = {source.fact_id: source.turn for source in in_order}
    recalled = [each.turn_id for each in used if each.turn_id]
    withheld = withheld_among(answers[0].owner_id, recalled) if recalled else set()
    return [
        (each, latest.get(each.fact_id) if each.fact_id else each.turn)
        for each in used
        if not (each.turn and (each.turn.forgotten or each.turn_id in withheld))
    ]
