"""Works out which facts and turns a request to forget means. None of it needs to be usable."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q

from conversations.history.tree import branch_ids
from conversations.memory.facts.timeline import (
    KnownFact,
    facts_in,
    scope_of_conversation,
    withdrawn_in,
)
from conversations.memory.models import Learning, UsedMemory
from conversations.memory.reading.claims import capitalised_in
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.statements import (
    is_pleasantry,
    only_asks,
    statements_in,
    without_oneself,
)
from conversations.memory.recall.ranking import rank_turns
from conversations.memory.recall.search import (
    FACT,
    TURN,
    Memory,
    as_memory,
    rank_facts,
    score_of,
    subject_of,
    vector_for,
)
from conversations.memory.recall.usable import stored_reach, usable_in
from conversations.memory.state import may_embed, state_of
from conversations.models import Turn
from knowledge.search.terms import terms_of
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable
from ragchat.inference.encoder import Floats

_RECENT = 20
_FEW = 3
_RANKED = 200
_MOST_NAMING = 10_000
_UNINDEXED = 500
_CLOSE, _NO_CHANCE, _SAME = 0.25, 0.3, 0.62
_AS_CLOSE = 0.12
_MORE_THAN_ITS_FACTS = 60  # characters


@dataclass(frozen=True)
class Meant:
    memories: Sequence[Memory] = ()
    is_sure: bool = True


class Forgettable:
    """All that was said where a question is asked: on every branch, and read or not."""

    def __init__(self, question: Turn) -> None:
        self._question, self._state = question, state_of(question.owner_id)
        scope = scope_of_conversation(question.conversation)
        self._usable = usable_in(self._state, scope, question.conversation.project_id)
        self._reach = stored_reach(self._state, scope)
        self.facts = [*facts_in(self._state, scope), *withdrawn_in(self._state, scope)]
        turns = Turn.objects.filter(owner=question.owner_id, bases=None).exclude(pk=question.pk)
        self._turns = turns.exclude(learning__state=Learning.State.FORGOTTEN)
        self._said = self._turns.filter(role=Turn.Role.USER)
        recent = self._said.filter(pk__in=branch_ids(question.parent_id, _RECENT))
        self.recent = [_as_memory(turn) for turn in recent.order_by("number")]
        self._last = [each for each in self.recent if not is_pleasantry(each.text)][-1:]
        unindexed = Q(recall_entry=None) | Q(off_branch=True)
        others = self._said.filter(unindexed, learning__isnull=False)
        apart = Q(conversation__project__own_memory=True)
        others = others.filter(Q(conversation__project=scope) if scope else ~apart)
        self._unindexed = list(map(_as_memory, others.order_by("-created_at")[:_UNINDEXED]))

    def ranked(self, about: str, by_meaning: bool = True) -> list[Memory]:
        """Best first, without the turns that say no more than their facts do."""
        # To an embedder, any two things that begin with "I" are somewhat alike.
        vector = vector_for(without_oneself(about) or about) if by_meaning else None
        asked = subject_of(about)
        every = rank_turns(self._state, about, self._reach, _MOST_NAMING, vector=vector)
        found = {r.turn_id: r for n, r in enumerate(every) if n < _RANKED or r.coverage == 1}
        indexed = map(_as_memory, self._said.filter(pk__in=found))
        told = {origin.turn: origin.quote for fact in self.facts for origin in fact.origins}
        turns = [
            each
            for each in {m.id: m for m in [*indexed, *self._unindexed, *self.recent]}.values()
            if each.id not in told
            or len(each.text) > len(told[each.id]) + _MORE_THAN_ITS_FACTS
            or asked <= set(terms_of(each.text)) - set(terms_of(told[each.id]))
        ]
        unscored = [each for each in turns if each.id not in found]
        unscored = sorted(unscored, key=lambda each: each.said_at)[-_RECENT:]
        meanings = {pk: each.meaning for pk, each in found.items()}
        if may_embed(self._state.pk):
            meanings |= _meanings(unscored, vector)
        scored = [
            replace(
                each,
                meaning=meanings.get(each.id, 0),
                coverage=len(asked & set(terms_of(each.text))) / (len(asked) or 1),
            )
            for each in turns
        ]
        scored += rank_facts(self.facts, about, vector)
        return sorted(scored, key=lambda each: -score_of(each.meaning, each.coverage))

    def about(self, subject: str, besides: UUID | None = None) -> Meant:
        """Sure only of what has all its words, or plainly means the same."""
        ranked = [each for each in self.ranked(subject) if each.id != besides]
        having = [each for each in ranked if each.coverage == 1]
        ranked = [each for each in ranked if not only_asks(each.text)]
        best = max((each.meaning for each in ranked), default=0)
        # One shared word may be chance, if something else is closer in meaning.
        if any(each.meaning > best - _AS_CLOSE and not only_asks(each.text) for each in having):
            # "Where I live" is not where my sister does, but a name means all that has it.
            least = max(each.meaning for each in having) - _AS_CLOSE
            asked = subject_of(subject)
            floors = {FACT: least, TURN: min(least, _NO_CHANCE)}
            return Meant([m for m in having if m.meaning >= floors[m.kind] or asked <= _named(m)])
        close = [each for each in ranked if each.meaning >= max(best - _AS_CLOSE, _CLOSE)][:_FEW]
        close += [each for each in having if each not in close]
        return Meant(close, is_sure=len(close) == 1 and best >= _SAME)

    def showable(self, memories: Sequence[Memory]) -> set[UUID]:
        """Those that were said in this conversation, or may be used in it and are not sensitive."""
        reach = self._usable.reach
        shown = {fact.row.pk for fact in self._usable.facts if not fact.row.sensitive}
        shown |= {fact.row.pk for fact in self.facts if self._was_said_here(fact)}
        shown |= {each.id for each in self.recent if not holds_secret(each.text)}
        if reach.shared:
            indexed = self._turns.filter(recall_entry__shared=True, off_branch=False)
            turns = indexed.filter(pk__in=[each.id for each in memories])
            within = [t for t in turns if reach.has(t.conversation_id, t.role != Turn.Role.USER)]
            shown.update(self._usable.words_of(within))
        return shown

    def _was_said_here(self, fact: KnownFact) -> bool:
        """One that was said elsewhere too may have its words from there, which takes consent."""
        is_here = [origin.conversation == self._question.conversation_id for origin in fact.origins]
        return any(is_here) and (self._state.is_active or all(is_here))

    def unread(self) -> set[UUID]:
        """The messages that are on their way to the model, and will soon have facts."""
        if not self._state.is_active:
            return set()
        due = self._said.filter(learning__state=Learning.State.DUE).values_list("pk", flat=True)
        return {each.id for each in self._unindexed if not holds_secret(each.text)} & set(due)

    def drawn_on(self) -> list[Memory]:
        """By the answer to what they last said."""
        answers = Turn.objects.filter(parent__in=[each.id for each in self._last], off_branch=False)
        links = UsedMemory.objects.filter(answer__in=answers, used=True)
        used = {pk for pair in links.values_list("fact", "turn") for pk in pair if pk}
        facts = [as_memory(fact) for fact in self.facts if fact.row.pk in used]
        return [*facts, *map(_as_memory, self._turns.filter(pk__in=used))]

    def last_said(self) -> Meant:
        """ "That": what they last said, or what was recalled to answer it."""
        for last in self._last:
            own = [f for f in self.facts if any(o.turn == last.id for o in f.origins)]
            recalled = self.drawn_on()
            if own or statements_in(last.text):
                return Meant([*map(as_memory, own), last])
            if recalled:
                return Meant(recalled, is_sure=len(recalled) == 1)
            asked_about = self.about(last.text, last.id).memories if only_asks(last.text) else ()
            return Meant([*asked_about, last], is_sure=not asked_about)
        return Meant()

    def with_all_that_tells(self, picked: Collection[Memory]) -> list[Memory]:
        """With their earlier values, and the other turns that name the same and tell no more.

        A turn takes its facts with it, unless some of them were singled out.
        """
        ids, turns = {each.id for each in picked}, {}
        for turn in (each for each in picked if each.kind == TURN):
            own = {f.row.pk for f in self.facts if any(o.turn == turn.id for o in f.origins)}
            if own <= ids or own.isdisjoint(ids):
                turns[turn.id] = turn
                ids |= own
        topics = {fact.row.topic for fact in self.facts if fact.row.pk in ids}
        going = [fact for fact in self.facts if fact.row.topic in topics]
        spoken_for = ids | {origin.turn for fact in self.facts for origin in fact.origins}
        for names in filter(None, {" ".join(fact.names) for fact in going}):
            # They may not have agreed to the embedder's being sent these.
            having = (each for each in self.ranked(names, by_meaning=False) if each.coverage == 1)
            turns |= {m.id: m for m in having if m.kind == TURN and m.id not in spoken_for}
        return [*map(as_memory, going), *turns.values()]


def _as_memory(turn: Turn) -> Memory:
    return Memory(
        TURN, turn.pk, turn.content, turn.created_at, (), conversation_id=turn.conversation_id
    )


def _named(memory: Memory) -> set[str]:
    names = memory.names or capitalised_in(memory.text)
    return set(terms_of(" ".join([*names, memory.text.partition(" ")[0]])))


def _meanings(turns: Sequence[Memory], vector: Floats | None) -> dict[UUID, float]:
    model = embedder()
    with suppress(EmbedderUnavailable):
        if turns and vector is not None:
            vectors = model.embed_passages([each.text for each in turns])
            return dict(
                zip(
                    (each.id for each in turns),
                    model.relatedness(vectors @ vector).tolist(),
                    strict=True,
                )
            )
    return {}
