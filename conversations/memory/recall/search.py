"""Ranks a person's facts and past turns for a question, before any cut-off."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from conversations.history.standing import NO_GROUNDS, Grounds, grounds_of, standings
from conversations.memory.facts.timeline import KnownFact
from conversations.memory.models import MemoryState
from conversations.memory.reading.statements import is_about_oneself
from conversations.memory.recall.index import Reach
from conversations.memory.recall.ranking import rank_turns
from conversations.memory.recall.usable import Usable, usable_in
from conversations.memory.state import state_of
from conversations.models import ImportedTurn, Turn
from knowledge.search.terms import terms_of
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable
from ragchat.inference.encoder import Floats

FACT, TURN = "fact", "turn"
_ASKING_BACK = frozenset(
    terms_of("remember remind recall know say said told mention mentioned earlier ago")
)
_MEANING_FROM_WORDS = 0.6
_CLOSE_ENOUGH_TO_LIST = 0.3
_PLAINLY, _THE_SAME = 0.42, 0.7
_SPARE = 10  # asked for beyond k, since some turns are dropped once they are read


@dataclass(frozen=True)
class Memory:
    kind: str
    id: UUID
    text: str
    said_at: datetime
    why: tuple[str, ...]
    score: float = 0
    meaning: float = 0
    coverage: float = 0
    role: str = Turn.Role.USER
    speaker: str = ""
    external_id: str | None = None
    conversation_id: UUID | None = None  # a turn's
    sensitive: bool = False  # a fact's
    names: tuple[str, ...] = ()  # a fact's
    held_until: datetime | None = None  # a fact's, if it no longer holds
    grounds: Grounds = NO_GROUNDS  # an answer's
    after_memory: bool = False  # an answer's


def search_memory(
    user: User, question: str, k: int, kinds: Collection[str] = (FACT, TURN)
) -> list[Memory]:
    """As a conversation outside any project that keeps its memory to itself would rank them."""
    state = state_of(user.pk)
    if not state.is_active:
        return []
    usable, vector = usable_in(state, None), vector_for(question)
    found: list[Memory] = []
    if FACT in kinds:
        found += rank_facts(usable.current, question, vector)
    if TURN in kinds:
        found += recall_turns(state, usable, question, vector, usable.reach, k)
    return sorted(found, key=lambda memory: -memory.score)[:k]


def matching_facts(facts: list[KnownFact], query: str) -> list[KnownFact]:
    """For a person who looks through their own, best first."""
    by_id = {fact.row.pk: fact for fact in facts}
    return [
        by_id[each.id]
        for each in rank_facts(facts, query, vector_for(query))
        if each.coverage
        or each.meaning > _CLOSE_ENOUGH_TO_LIST
        or query.casefold() in each.text.casefold()
    ]


def vector_for(question: str) -> Floats | None:
    try:
        vector: Floats = embedder().start_embedding_queries([question])()[0]
    except EmbedderUnavailable:
        return None
    return vector


def subject_of(question: str) -> set[str]:
    return set(terms_of(question)) - _ASKING_BACK


def is_plainly_about(question: str, fact: Memory) -> bool:
    """What it takes for a sensitive fact to be sent."""
    return fact.meaning >= (_PLAINLY if is_about_oneself(question) else _THE_SAME)


def as_memory(fact: KnownFact, *why: str) -> Memory:
    return Memory(
        FACT,
        fact.row.pk,
        fact.row.text,
        fact.times[-1],
        why,
        sensitive=fact.row.sensitive,
        names=fact.names,
        held_until=fact.held_until,
    )


def rank_facts(facts: Sequence[KnownFact], question: str, vector: Floats | None) -> list[Memory]:
    asked, model = subject_of(question), embedder()
    ranked = []
    for fact in facts:
        coverage = len(asked & fact.terms) / (len(asked) or 1)
        own = fact.vector(model.id)
        meaning = coverage * _MEANING_FROM_WORDS
        if own is not None and vector is not None:
            meaning = float(model.relatedness(own @ vector))
        why = ["words"] * (coverage > 0) + ["meaning"] * (meaning > 0.2 or not coverage)
        score = score_of(meaning, coverage)
        ranked.append(
            replace(as_memory(fact, *why), score=score, meaning=meaning, coverage=coverage)
        )
    return sorted(ranked, key=lambda memory: -memory.score)


def score_of(meaning: float, coverage: float) -> float:
    return meaning + coverage / 2


def recall_turns(
    state: MemoryState, usable: Usable, question: str, vector: Floats | None, reach: Reach, k: int
) -> list[Memory]:
    """Best first, and scored on the facts' scale."""
    ranked = rank_turns(state, question, reach, k + _SPARE, vector=vector)
    if not ranked:
        return []
    usable_turns = read_turns(
        usable, [each.turn_id for each in ranked], state.pk, reach.conversation
    )
    ceiling = max(score_of(each.meaning, each.coverage) for each in ranked)
    return [
        replace(
            usable_turns[each.turn_id],
            why=each.why,
            score=ceiling * 0.99 - (ranked[0].score - each.score) / (abs(ranked[0].score) + 1),
            meaning=each.meaning,
            coverage=each.coverage,
        )
        for each in ranked
        if each.turn_id in usable_turns
    ][:k]


def read_turns(
    usable: Usable, turn_ids: Sequence[UUID], owner_id: UUID, asked_in: UUID | None
) -> dict[UUID, Memory]:
    """What may be used of those turns within reach."""
    grounds = grounds_of(turn_ids)
    lapsed = standings(owner_id, grounds, usable.kept)
    turns = [turn for turn in _own_turns(owner_id, turn_ids) if not lapsed[turn.pk]]
    words = usable.words_of(turns, asked_in)
    imports = {each.pk: each for each in _imported(words)}
    return {
        turn.pk: Memory(
            TURN,
            turn.pk,
            words[turn.pk],
            turn.created_at,
            (),
            role=turn.role,
            speaker=imported.speaker if imported else "",
            external_id=(imported.external_id or None) if imported else None,
            conversation_id=turn.conversation_id,
            grounds=grounds.get(turn.pk, NO_GROUNDS),
            after_memory=turn.after_memory,
        )
        for turn in turns
        if turn.pk in words
        for imported in [imports.get(turn.pk)]
    }


@prepared
def _own_turns(owner_id: UUID, ids: Collection[UUID]) -> QuerySet[Turn]:
    return Turn.objects.filter(owner=owner_id, pk__in=ids)


@prepared
def _imported(ids: Collection[UUID]) -> QuerySet[ImportedTurn]:
    return ImportedTurn.objects.filter(pk__in=ids)
