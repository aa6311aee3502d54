"""The one way out of memory: what a person said that may be used in another conversation.

Prompts, quoted answers, searches, tools and the model that reads facts all start from here.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Min, Q

from conversations.history.citations import without_citations
from conversations.memory.facts.timeline import KnownFact, Scope, Status, facts_in
from conversations.memory.models import Consent, Learning, MemoryState
from conversations.memory.reading.claims import overlap
from conversations.memory.recall.index import Reach
from conversations.memory.state import unread_states
from conversations.models import Conversation, Turn
from knowledge.search.sentences import split_sentences


@dataclass(frozen=True)
class Usable:
    facts: Sequence[KnownFact] = ()  # with those that have since changed
    reach: Reach = Reach(shared=False)  # noqa: RUF009 (it is frozen)
    _stated_withheld: frozenset[UUID] = frozenset()
    _outdated: dict[UUID, list[str]] = field(default_factory=dict)  # quotes, by their turn

    @property
    def current(self) -> list[KnownFact]:
        return [fact for fact in self.facts if fact.status == Status.CURRENT]

    @property
    def barred(self) -> Q:
        """The turns that are unread, private or forgotten, or stated a fact that is withheld."""
        states = [*unread_states(), Learning.State.PRIVATE, Learning.State.FORGOTTEN]
        return Q(learning__state__in=states) | Q(pk__in=self._stated_withheld)

    def words_of(self, turns: Sequence[Turn], asked_in: UUID | None = None) -> dict[UUID, str]:
        """What may be used of each of these turns within reach, if anything."""
        elsewhere = [turn for turn in turns if turn.conversation_id != asked_in]
        withheld = self._withheld(elsewhere) if elsewhere else set()
        words = {turn.pk: self._still_true(turn) for turn in turns if turn.pk not in withheld}
        return {pk: text for pk, text in words.items() if text}

    def _withheld(self, turns: Sequence[Turn]) -> set[UUID]:
        """An answer may repeat anything before it, so it shares the lot of each earlier message."""
        barred = Turn.objects.filter(self.barred)
        withheld = set(barred.filter(pk__in=[t.pk for t in turns]).values_list("pk", flat=True))
        if answers := [turn for turn in turns if turn.role != Turn.Role.USER]:
            said = barred.filter(role="user", conversation__in={a.conversation_id for a in answers})
            first = dict(said.order_by().values_list("conversation").annotate(Min("number")))
            withheld |= {a.pk for a in answers if a.number > first.get(a.conversation_id, a.number)}
        return withheld

    def _still_true(self, turn: Turn) -> str:
        if turn.role != Turn.Role.USER and turn.parent_id in self._outdated:
            return ""  # an answer to a statement tends to repeat it
        text = without_citations(turn.content) if turn.mode else turn.content
        if not (quotes := self._outdated.get(turn.pk)):
            return text
        return " ".join(s for s in split_sentences(text) if not any(overlap(s, q) for q in quotes))


def usable_in(state: MemoryState, scope: Scope) -> Usable:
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
    reach = stored_reach(state, scope) if state.consent == Consent.ON else Reach(shared=False)
    return Usable(facts, reach, frozenset(barred), dict(outdated))


def stored_reach(state: MemoryState, scope: Scope) -> Reach:
    if not state.additions:
        return Reach(shared=False)
    conversations = Conversation.objects.filter(owner=state.pk).values_list("pk", flat=True)
    if scope:
        return Reach(shared=True, only=frozenset(conversations.filter(project=scope)))
    return Reach(shared=True, without=frozenset(conversations.filter(project__own_memory=True)))
