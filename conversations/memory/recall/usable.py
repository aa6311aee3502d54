"""The one way out of memory: what a person said that may be used in another conversation.

Prompts, quoted answers, searches, tools and the model that reads facts all start from here.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet

from conversations.history.citations import without_citations
from conversations.memory.facts.timeline import KnownFact, Scope, Status, facts_in
from conversations.memory.models import (
    PROGRESS,
    Consent,
    FactSource,
    Learning,
    MemoryState,
    UsedMemory,
)
from conversations.memory.reading.claims import overlap
from conversations.memory.recall.index import Reach
from conversations.memory.state import unread_states
from conversations.models import Attachment, Conversation, Turn
from knowledge.search.sentences import split_sentences
from ragchat.base.prepared import prepared
from ragchat.inference.providers import NOTHING, Kept

_OWN_FILES = Attachment.objects.filter(
    conversation=OuterRef("conversation"), created_at__lte=OuterRef("created_at")
)
# A conversation's own file is not even its project's.
AFTER_A_FILE = Q(Exists(_OWN_FILES), role=Turn.Role.ASSISTANT)


@dataclass(frozen=True)
class Usable:
    facts: Sequence[KnownFact] = ()  # with those that have since changed
    reach: Reach = Reach(shared=False)  # noqa: RUF009 (it is frozen)
    _stated_withheld: frozenset[UUID] = frozenset()
    _outdated: dict[UUID, list[str]] = field(default_factory=dict)  # quotes, by their turn
    kept: Kept = NOTHING  # from the provider that would be sent it

    @property
    def current(self) -> list[KnownFact]:
        return [fact for fact in self.facts if fact.status == Status.CURRENT]

    @property
    def barred(self) -> Q:
        """The turns that are unread, private or forgotten, or stated a fact that is withheld."""
        return _is_barred(*self._bars)

    @property
    def _bars(self) -> tuple[list[str], frozenset[UUID]]:
        states: list[str] = [*unread_states(), Learning.State.PRIVATE, Learning.State.FORGOTTEN]
        return states, self._stated_withheld

    def words_of(self, turns: Sequence[Turn], asked_in: UUID | None = None) -> dict[UUID, str]:
        """What may be used of each of these turns within reach, if anything."""
        turns = [turn for turn in turns if not (self.kept.memory and turn.after_memory)]
        elsewhere = [turn for turn in turns if turn.conversation_id != asked_in]
        withheld = self._withheld(elsewhere) if elsewhere else set()
        words = {turn.pk: self._still_true(turn) for turn in turns if turn.pk not in withheld}
        return {pk: text for pk, text in words.items() if text}

    def _withheld(self, turns: Sequence[Turn]) -> set[UUID]:
        """An answer may repeat anything before it, so it shares the lot of each earlier message."""
        withheld = set(_barred_among([turn.pk for turn in turns], *self._bars))
        if answers := [turn for turn in turns if turn.role != Turn.Role.USER]:
            first = self._first_withheld(answers)
            withheld |= {a.pk for a in answers if a.number > first.get(a.conversation_id, a.number)}
        return withheld

    def _first_withheld(self, answers: Sequence[Turn]) -> dict[UUID, int]:
        """By conversation. One that took up its project's work shares the lot of what it took."""
        taken = _progress_taken(answers[0].owner_id, *self._bars)
        among = {answer.conversation_id for answer in answers} | {row[6] for row in taken}
        first = dict(_first_barred(among, *self._bars))
        # In the order in which they were made, so that one pass follows a chain.
        for here, number, is_barred, is_astray, pk, parent, there, place, role in taken:
            is_answer = role != Turn.Role.USER
            is_lost = is_barred or is_astray or (parent if is_answer else pk) in self._outdated
            is_lost |= is_answer and place > first.get(there, place)
            if is_lost or not self.reach.has(there, is_answer):
                first[here] = min(first.get(here, number), number - 1)
        return first

    def _still_true(self, turn: Turn) -> str:
        if turn.role != Turn.Role.USER and turn.parent_id in self._outdated:
            return ""  # an answer to a statement tends to repeat it
        text = without_citations(turn.content) if turn.mode else turn.content
        if not (quotes := self._outdated.get(turn.pk)):
            return text
        return " ".join(s for s in split_sentences(text) if not any(overlap(s, q) for q in quotes))


def _is_barred(states: Collection[str], turns: Collection[UUID]) -> Q:
    return Q(learning__state__in=states) | Q(pk__in=turns)


@prepared
def _barred_among(
    ids: list[UUID], states: list[str], turns: frozenset[UUID]
) -> QuerySet[Turn, UUID]:
    barred = Turn.objects.filter(_is_barred(states, turns) | AFTER_A_FILE, pk__in=ids)
    return barred.values_list("pk", flat=True)


@prepared
def _progress_taken(
    owner_id: UUID, states: list[str], turns: frozenset[UUID]
) -> QuerySet[UsedMemory, Any]:
    barred = Turn.objects.filter(_is_barred(states, turns), pk=OuterRef("turn"))
    links = UsedMemory.objects.filter(answer__owner=owner_id, why=PROGRESS, used=True)
    return links.annotate(is_barred=Exists(barred)).values_list(
        *("answer__conversation", "answer__number", "is_barred", "turn__off_branch"),
        *("turn", "turn__parent", "turn__conversation", "turn__number", "turn__role"),
    )


@prepared
def _first_barred(
    among: set[UUID], states: list[str], turns: frozenset[UUID]
) -> QuerySet[Turn, Any]:
    said = Turn.objects.filter(_is_barred(states, turns), role="user", conversation__in=among)
    return said.order_by().values_list("conversation").annotate(Min("number"))


def usable_in(state: MemoryState, scope: Scope, project_id: UUID | None = None) -> Usable:
    """A fact that is withheld takes the turns that stated it with it."""
    if not state.is_active or any(request["everything"] for request in state.to_forget):
        return Usable()
    to_forget = {UUID(pk) for each in state.to_forget for pk in (*each["facts"], *each["turns"])}
    facts, barred, outdated = [], set(to_forget), defaultdict(list)
    for fact in facts_in(state, scope):
        is_to_go = not to_forget.isdisjoint([fact.row.pk, *(o.turn for o in fact.origins)])
        may_use = fact.row.approved and not (fact.is_void or is_to_go)
        if may_use:
            facts.append(fact)
        for origin in fact.origins:
            if not may_use or fact.row.sensitive:  # it was the fact that they approved
                barred.add(origin.turn)
            elif fact.held_until:
                outdated[origin.turn].append(origin.quote)
    # In review mode a turn is never approved, so none is recalled in another conversation.
    recalls_turns = state.consent == Consent.ON
    reach = stored_reach(state, scope, project_id) if recalls_turns else Reach(shared=False)
    return Usable(facts, reach, frozenset(barred), dict(outdated))


def stored_reach(state: MemoryState, scope: Scope, project_id: UUID | None = None) -> Reach:
    """One project's work is not taken for another's, and an answer after a file stays with it."""
    if not state.additions:
        return Reach(shared=False)
    here, apart, with_files = set(), set(), set()
    for pk, project, own_memory, had_files in _in_projects_or_with_files(state.pk):
        if project and project in (project_id, scope):
            here.add(pk)
        elif project and (own_memory or project_id):
            apart.add(pk)
        if had_files and (not project or project != project_id):
            with_files.add(pk)
    only = frozenset(here) if scope else None
    return Reach(True, only, frozenset(apart), frozenset(with_files))


@prepared
def _in_projects_or_with_files(owner_id: UUID) -> QuerySet[Conversation, Any]:
    special = Q(project__isnull=False) | Q(had_attachments=True)
    return Conversation.objects.filter(special, owner=owner_id).values_list(
        "pk", "project", "project__own_memory", "had_attachments"
    )


def drawn_on(links: QuerySet[UsedMemory]) -> QuerySet[UsedMemory]:
    """Those that were used, or are sensitive. Not what their own branch had told them anyway."""
    told_here = FactSource.objects.filter(
        fact=OuterRef("fact"),
        turn__conversation=OuterRef("answer__conversation"),
        turn__number__lt=OuterRef("answer__number"),
        turn__off_branch=False,
    )
    return links.filter(Q(fact__sensitive=True) | Q(~Exists(told_here), used=True))


def drawn_from_elsewhere(links: QuerySet[UsedMemory]) -> QuerySet[UsedMemory]:
    return drawn_on(links).filter(Q(turn=None) | ~Q(turn__conversation=F("answer__conversation")))
