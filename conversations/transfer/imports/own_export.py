"""Stores another ragchat's export as the importer's own.

A row's id here follows from its id there and from the importer, so a second import finds what the
first one added. That is also how an interrupted import is finished.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID, uuid5

from django.db import IntegrityError, transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from conversations.memory.branches import show_branch_through
from conversations.memory.facts.changes import vector_of
from conversations.memory.models import Consent, Fact, FactSource, Learning, MemoryState, UsedMemory
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.state import lock_memory, note_change, request_work, state_of
from conversations.models import Conversation, ImportedTurn, Project, Turn, UsedTurn
from conversations.transfer.export.paging import in_batches
from conversations.transfer.imports.archive import (
    Archive,
    ConversationRecord,
    FactRecord,
    ProjectRecord,
    Record,
    TurnRecord,
)
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict

R = TypeVar("R", bound=Record)
KINDS = ("projects", "conversations", "turns", "facts")

_BATCH = 250
_PAUSE_SECONDS = 0.03  # SQLite has one writer, and keeps no queue for the others


@dataclass(frozen=True)
class Outcome:
    added: Counter[str] = field(default_factory=Counter)
    already_here: Counter[str] = field(default_factory=Counter)


def import_archive(user: User, archive: Archive) -> Outcome:
    job = _Import(user, archive)
    try:
        job.run()
    except IntegrityError:
        raise Conflict("Something was deleted during the import. Import the zip again.") from None
    finally:
        record("export.imported", user.pk, user.pk, **job.outcome.added)
    return job.outcome


class _Import:
    def __init__(self, user: User, archive: Archive) -> None:
        self.user, self.archive, self.outcome = user, archive, Outcome()
        # For each kind, from the ids in the export to those of the rows that are now here.
        self.ids: dict[str, dict[UUID | None, UUID]] = {kind: {} for kind in KINDS}
        self.conversations: dict[UUID, ConversationRecord] = {}
        self.conversation_of: dict[UUID | None, UUID] = {}  # by a turn's id here
        self.last_turn: dict[UUID, UUID] = {}
        self.new_turns: set[UUID] = set()
        self.grown: set[UUID] = set()  # the conversations that those are in

    def run(self) -> None:
        for projects in self._batches(ProjectRecord):
            self._add_projects(projects)
        for conversations in self._batches(ConversationRecord):
            self._add_conversations(conversations)
        for turns in self._batches(TurnRecord):
            self._add_turns(turns)
        for conversation_ids in in_batches(self.last_turn):
            self._show_branches(conversation_ids)
            time.sleep(_PAUSE_SECONDS)
        if state_of(self.user.pk).is_active:
            for facts in self._batches(FactRecord):
                self._add_facts(facts, {row.id: vector_of(row.text) for row in facts})
        for turns in self._batches(TurnRecord):
            self._add_lineage(turns)
        # Last, so that learning finds the imported facts and does not make them again.
        for conversation_ids in in_batches(self.last_turn):
            self._request_work(conversation_ids)

    def _batches(self, kind: type[R]) -> Iterator[list[R]]:
        for batch in in_batches(self.archive.rows(kind), _BATCH):
            yield batch
            time.sleep(_PAUSE_SECONDS)

    def _missing(self, kind: str, rows: Sequence[R], table: QuerySet[Any]) -> dict[UUID, R]:
        """The rows that are not here yet, by their ids to be. The export may be this store's."""
        derived = {row.id: uuid5(self.user.pk, str(row.id)) for row in rows}
        found = table.filter(pk__in=[*derived, *derived.values()]).values_list("pk", "owner")
        here = {pk for pk, owner in found if owner == self.user.pk}
        missing = {}
        for row in rows:
            if pk := next((pk for pk in (row.id, derived[row.id]) if pk in here), None):
                self.ids[kind][row.id] = pk
                self.outcome.already_here[kind] += 1
            else:
                missing[derived[row.id]] = row
        return missing

    def _note_added(self, kind: str, pk: UUID, row: Record) -> None:
        self.ids[kind][row.id] = pk
        self.outcome.added[kind] += 1

    @transaction.atomic
    def _add_projects(self, rows: list[ProjectRecord]) -> None:
        lock_memory(self.user.pk)
        for pk, row in self._missing("projects", rows, Project.objects.all()).items():
            Project.objects.create(pk=pk, owner=self.user, **row.model_dump(exclude={"id"}))
            self._note_added("projects", pk, row)

    @transaction.atomic
    def _add_conversations(self, rows: list[ConversationRecord]) -> None:
        lock_memory(self.user.pk)
        for pk, row in self._missing("conversations", rows, Conversation.objects.all()).items():
            Conversation.objects.create(
                pk=pk,
                owner=self.user,
                project_id=self.ids["projects"].get(row.project),
                **row.model_dump(
                    include={
                        "title",
                        "temporary",
                        "pinned",
                        "had_attachments",
                        "created_at",
                        "updated_at",
                    }
                ),
            )
            self._note_added("conversations", pk, row)
        self.conversations |= {self.ids["conversations"][row.id]: row for row in rows}

    @transaction.atomic
    def _add_turns(self, rows: list[TurnRecord]) -> None:
        state, places = lock_memory(self.user.pk), self.ids["conversations"]
        wanted = {places[row.conversation] for row in rows if row.conversation in places}
        locked = Conversation.objects.select_for_update(no_key=True).filter(pk__in=wanted)
        conversations: dict[UUID | None, Conversation] = {c.pk: c for c in locked.order_by("pk")}
        numbered = Turn.objects.filter(conversation__in=wanted).values_list("conversation")
        numbers = Counter(dict(numbered.annotate(Max("number"))))
        rows = [row for row in rows if places.get(row.conversation) in conversations]
        missing = {
            row.id: pk for pk, row in self._missing("turns", rows, Turn.objects.all()).items()
        }
        new: list[tuple[Turn, TurnRecord]] = []
        for row in rows:
            conversation = conversations[places[row.conversation]]
            if row.id in missing:
                numbers[conversation.pk] += 1
                new.append((self._turn(missing[row.id], row, conversation, numbers), row))
                self._note_added("turns", missing[row.id], row)
            self.conversation_of[self.ids["turns"][row.id]] = conversation.pk
            self.last_turn[conversation.pk] = self.ids["turns"][row.id]
            if row.id in missing:
                self._follow(conversation, row)
        Turn.objects.bulk_create(turn for turn, _ in new)
        ImportedTurn.objects.bulk_create(
            ImportedTurn(turn=turn, owner=self.user, **row.imported.model_dump())
            for turn, row in new
            if row.imported
        )
        Learning.objects.bulk_create(filter(None, (_learning(*each, state) for each in new)))
        for conversation in {turn.conversation for turn, _ in new}:
            conversation.save(update_fields=["head", "titled_from", "updated_at"])

    def _turn(
        self, pk: UUID, row: TurnRecord, conversation: Conversation, numbers: Counter[UUID]
    ) -> Turn:
        parent = self.ids["turns"].get(row.parent)
        if row.parent and self.conversation_of.get(parent) != conversation.pk:
            parent = self.last_turn.get(conversation.pk)  # its own was deleted during the export
        return Turn(
            pk=pk,
            owner=self.user,
            conversation=conversation,
            parent_id=parent,
            number=numbers[conversation.pk],
            forgotten=row.forgotten,
            general_knowledge=row.general_knowledge,
            status=Turn.Status.STOPPED if row.status == Turn.Status.STREAMING else row.status,
            **row.model_dump(include={"role", "content", "mode", "declined", "created_at"}),
        )

    def _follow(self, conversation: Conversation, turn: TurnRecord) -> None:
        """Shows the branch that was shown there, unless the person has since carried on here."""
        there, pk = self.conversations[conversation.pk], self.ids["turns"][turn.id]
        head = conversation.head_id
        has_arrived = head == self.ids["turns"].get(there.head) and there.head != turn.id
        if head is None or (head in self.conversation_of and not has_arrived):
            conversation.head_id = pk
        if there.titled_from == turn.id and there.title == conversation.title:
            conversation.titled_from_id = pk
        conversation.updated_at = max(conversation.updated_at, there.updated_at)
        self.new_turns.add(pk)
        self.grown.add(conversation.pk)

    @transaction.atomic
    def _show_branches(self, conversation_ids: list[UUID]) -> None:
        """Before the facts arrive, so that one from another branch never holds for a moment."""
        lock_memory(self.user.pk)
        locked = Conversation.objects.select_for_update(no_key=True).filter(pk__in=conversation_ids)
        for pk, head in list(locked.order_by("pk").values_list("pk", "head")):
            there = self.ids["turns"].get(self.conversations[pk].head)
            follows = pk in self.grown and head in self.conversation_of
            if follows and Turn.objects.filter(pk=there or head, conversation=pk).exists():
                head = there or head
            show_branch_through(pk, self.user.pk, head)

    @transaction.atomic
    def _add_facts(self, rows: list[FactRecord], vectors: dict[UUID, tuple[bytes, str]]) -> None:
        state, turns = lock_memory(self.user.pk), self.ids["turns"]
        if not state.is_active:
            return
        missing = self._missing("facts", rows, Fact.objects.all())
        cited = {turns.get(source.turn) for row in missing.values() for source in row.sources}
        barred = Learning.objects.filter(turn__in=cited, state=Learning.State.FORGOTTEN)
        forgotten_here = set(barred.values_list("turn", flat=True)) - self.new_turns
        learned = FactSource.objects.filter(turn__in=cited)
        known = {
            (turn, topic, value): fact
            for turn, topic, value, fact in learned.values_list(
                "turn", "fact__topic", "fact__value", "fact"
            )
        }
        for pk, row in missing.items():
            quotes = {turns[each.turn]: each.quote for each in row.sources if each.turn in turns}
            same = (known.get((turn, row.topic, row.value)) for turn in quotes)
            if twin := next(filter(None, same), None):
                self.ids["facts"][row.id] = twin
                self.outcome.already_here["facts"] += 1
            elif (quotes or row.by_hand) and not forgotten_here & set(quotes) and _may_keep(row):
                self._store_fact(pk, row, quotes, vectors[row.id], state)
        note_change(self.user.pk, "facts_version")

    def _store_fact(
        self,
        pk: UUID,
        row: FactRecord,
        quotes: dict[UUID, str],
        vector: tuple[bytes, str],
        state: MemoryState,
    ) -> None:
        Fact.objects.create(
            pk=pk,
            owner=self.user,
            project_id=self.ids["projects"].get(row.project),
            approved=row.approved and state.consent == Consent.ON,
            vector=vector[0],
            embedder=vector[1],
            **row.model_dump(exclude={"id", "project", "approved", "sources"}),
        )
        FactSource.objects.bulk_create(
            FactSource(fact_id=pk, turn_id=turn, owner=self.user, quote=quote)
            for turn, quote in quotes.items()
        )
        self._note_added("facts", pk, row)

    @transaction.atomic
    def _add_lineage(self, rows: list[TurnRecord]) -> None:
        """What went into each answer, by which a later erasure finds the ones that repeat it."""
        lock_memory(self.user.pk)
        turns, facts = self.ids["turns"], self.ids["facts"]
        answers = {turns[row.id]: row for row in rows if row.id in turns}
        seen = {
            (answer, turns[used.turn])
            for answer, row in answers.items()
            for used in row.used_turns
            if used.turn in turns
        }
        seen -= set(UsedTurn.objects.filter(answer__in=answers).values_list("answer", "turn"))
        UsedTurn.objects.bulk_create(
            (UsedTurn(answer_id=answer, turn_id=turn) for answer, turn in seen), _BATCH
        )
        linked = UsedMemory.objects.filter(answer__in=answers)
        recalled = set(linked.values_list("answer", "fact", "turn"))
        links = [
            UsedMemory(answer_id=answer, fact_id=fact, turn_id=turn, why=used.why)
            for answer, row in answers.items()
            for used in row.used_memories
            for fact, turn in [(facts.get(used.fact), turns.get(used.turn))]
            if (fact or turn) and (answer, fact, turn) not in recalled
        ]
        UsedMemory.objects.bulk_create(links, _BATCH)

    @transaction.atomic
    def _request_work(self, conversation_ids: list[UUID]) -> None:
        lock_memory(self.user.pk)
        remaining = Conversation.objects.filter(pk__in=conversation_ids)
        request_work(list(remaining.values_list("pk", flat=True)))


def _learning(turn: Turn, row: TurnRecord, state: MemoryState) -> Learning | None:
    """The more guarded of the consent given there and the consent given here."""
    if row.learning and row.learning.state == Learning.State.FORGOTTEN:
        return Learning(turn=turn, owner_id=state.pk, consent=Consent.OFF, state=row.learning.state)
    if not row.learning or not state.is_active or turn.conversation.temporary:
        return None
    consent = state.consent if row.learning.consent == Consent.ON else Consent.REVIEW
    return Learning(turn=turn, owner_id=state.pk, consent=consent)


def _may_keep(fact: FactRecord) -> bool:
    has_expired = fact.expires_at is not None and fact.expires_at <= timezone.now()
    return not has_expired and not holds_secret(fact.text)
