"""Stores another ragchat's export as the importer's own.

A row's id here follows from its id there and from the importer, so a second import finds what the
first one added. That is also how an interrupted import is finished.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID, uuid5

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.governance.erasure.sources import ERASED
from conversations.governance.erasure.targets import Kind
from conversations.memory.facts.changes import vector_of
from conversations.memory.models import Consent, Fact, FactSource, Learning, MemoryState, UsedMemory
from conversations.memory.reading.credentials import holds_secret
from conversations.memory.state import lock_memory, note_change, request_work, state_of
from conversations.models import Basis, Conversation, Project, Turn, UsedTurn
from conversations.transfer.export.paging import in_batches
from conversations.transfer.imports.archive import (
    AccountRecord,
    Archive,
    ConversationRecord,
    FactRecord,
    ProjectRecord,
    Record,
    TurnRecord,
)
from conversations.transfer.imports.deleted import Gaps, staying_deleted
from conversations.transfer.imports.storing import (
    BATCH,
    PAUSE_SECONDS,
    Message,
    Transcript,
    add_transcripts,
    settle_branches,
)
from conversations.transfer.imports.unremembered import forget_what_is_kept_out
from knowledge.models import Document
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Conflict

R = TypeVar("R", bound=Record)
KINDS = ("projects", "conversations", "turns", "facts")


@dataclass(frozen=True)
class Outcome:
    added: Counter[str] = field(default_factory=Counter)
    already_here: Counter[str] = field(default_factory=Counter)
    deleted: Counter[str] = field(default_factory=Counter)  # here, and so left out


def import_archive(user: User, archive: Archive, brings_back: bool = False) -> Outcome:
    job = _Import(user, archive, brings_back)
    try:
        job.run()
    except IntegrityError:
        raise Conflict("Something was deleted during the import. Import the zip again.") from None
    finally:
        record("export.imported", user.pk, user.pk, **job.outcome.added)
    return job.outcome


class _Import:
    def __init__(self, user: User, archive: Archive, brings_back: bool) -> None:
        self.user, self.archive, self.outcome = user, archive, Outcome()
        self.brings_back = brings_back
        self.is_from_here = any(row.id == user.pk for row in archive.rows(AccountRecord))
        self.left_out: set[UUID | None] = set()  # by their ids in the export, as are the gaps
        self.gaps = Gaps()
        # For each kind, from the ids in the export to those of the rows that are now here.
        self.ids: dict[str, dict[UUID | None, UUID]] = {kind: {} for kind in KINDS}
        self.conversations: dict[UUID, ConversationRecord] = {}
        self.turns_there: dict[UUID, set[UUID]] = defaultdict(set)  # by their ids here
        self.last_turn: dict[UUID, UUID] = {}
        self.shown_memory: set[UUID] = set()  # conversations, as far as they have been read
        self.new_turns: set[UUID] = set()

    def run(self) -> None:
        for projects in self._batches(ProjectRecord):
            self._add_projects(projects)
        for conversations in self._batches(ConversationRecord):
            self._add_conversations(conversations)
        for turns in self._batches(TurnRecord):
            self._add_turns(turns)
        # Before the facts arrive, so that one from another branch never holds for a moment.
        for conversation_ids in in_batches(self.last_turn):
            with transaction.atomic():
                lock_memory(self.user.pk)
                settle_branches(conversation_ids)
            time.sleep(PAUSE_SECONDS)
        if state_of(self.user.pk).is_active:
            for facts in self._batches(FactRecord):
                self._add_facts(facts, {row.id: vector_of(self.user.pk, row.text) for row in facts})
        for turns in self._batches(TurnRecord):
            self._add_lineage(turns)
        forget_what_is_kept_out(self.user.pk)
        # Last, so that learning finds the imported facts and does not make them again.
        for conversation_ids in in_batches(self.last_turn):
            self._request_work(conversation_ids)

    def _batches(self, kind: type[R]) -> Iterator[list[R]]:
        for batch in in_batches(self.archive.rows(kind), BATCH):
            yield batch
            time.sleep(PAUSE_SECONDS)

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

    def _deleted(self, missing: Collection[UUID]) -> set[UUID]:
        """All that is missing from this account's own export was once here."""
        deleted = staying_deleted(missing, self.brings_back)
        return set(missing) if self.is_from_here and not self.brings_back else deleted

    def _leave_out(self, kind: str, row: Record) -> None:
        self.left_out.add(row.id)
        self.outcome.deleted[kind] += 1

    def _note_added(self, kind: str, pk: UUID, row: Record) -> None:
        self.ids[kind][row.id] = pk
        self.outcome.added[kind] += 1

    @transaction.atomic
    def _add_projects(self, rows: list[ProjectRecord]) -> None:
        lock_memory(self.user.pk)
        missing = self._missing("projects", rows, Project.objects.all())
        for pk in self._deleted(missing):
            self._leave_out("projects", missing.pop(pk))
        for pk, row in missing.items():
            Project.objects.create(pk=pk, owner=self.user, **row.model_dump(exclude={"id"}))
            self._note_added("projects", pk, row)

    @transaction.atomic
    def _add_conversations(self, rows: list[ConversationRecord]) -> None:
        state = lock_memory(self.user.pk)
        missing = self._missing("conversations", rows, Conversation.objects.all())
        in_deleted_project = {pk for pk, row in missing.items() if row.project in self.left_out}
        for pk in self._deleted(missing) | in_deleted_project:
            self._leave_out("conversations", missing.pop(pk))
        add_transcripts(state, [Transcript(self._conversation(*each)) for each in missing.items()])
        for pk, row in missing.items():
            self._note_added("conversations", pk, row)
        places = self.ids["conversations"]
        self.conversations |= {places[row.id]: row for row in rows if row.id in places}

    def _conversation(self, pk: UUID, row: ConversationRecord) -> Conversation:
        fields = row.model_dump(exclude={"id", "titled_from", "head", "project"})
        return Conversation(pk=pk, project_id=self.ids["projects"].get(row.project), **fields)

    @transaction.atomic
    def _add_turns(self, rows: list[TurnRecord]) -> None:
        state, places = lock_memory(self.user.pk), self.ids["conversations"]
        for row in rows:
            if row.conversation in self.left_out:
                self._leave_out("turns", row)
        rows = [row for row in rows if row.conversation in places]
        missing = self._missing("turns", rows, Turn.objects.all())
        deleted = self._deleted(missing)
        emptied = staying_deleted({places[row.conversation] for row in rows}, self.brings_back)
        for pk, row in missing.items():
            is_deleted = pk in deleted or places[row.conversation] in emptied
            if self.gaps.leaves_out(row.id, row.parent, row.role, is_deleted):
                self._leave_out("turns", row)
            else:
                self._note_added("turns", pk, row)
        rows = [row for row in rows if row.id not in self.left_out]
        parts = defaultdict(list)
        for row in _without_erased(rows):
            parts[places[row.conversation]].append(self._message(row, places[row.conversation]))
        added = add_transcripts(state, [self._transcript(*each) for each in parts.items()])
        self.new_turns.update(turn.pk for turn in added.turns)
        self._add_bases(rows, {turn.pk for turn in added.turns if turn.content != ERASED})

    def _add_bases(self, rows: list[TurnRecord], new: set[UUID]) -> None:
        """In the store that it came from, an answer goes on following its documents."""
        named = Document.objects.filter(pk__in={pk for row in rows for pk in row.documents})
        here, ids = set(named.values_list("pk", flat=True)), self.ids["turns"]
        Basis.objects.bulk_create(
            Basis(answer_id=ids[row.id], owner=self.user, document_id=pk, revision=revision)
            for row in rows
            for pk, revision in row.documents.items()
            if pk in here and ids[row.id] in new
        )

    def _message(self, row: TurnRecord, conversation_id: UUID) -> Message:
        follows = self.gaps.nearest(row.parent)
        pk, parent = self.ids["turns"][row.id], self.ids["turns"].get(follows)
        if follows and parent not in self.turns_there[conversation_id]:
            parent = self.last_turn.get(conversation_id)  # its own was deleted during the export
        self.turns_there[conversation_id].add(pk)
        self.last_turn[conversation_id] = pk
        if row.used_memory or row.used_memories:
            self.shown_memory.add(conversation_id)
        may_be_after = row.role == Turn.Role.ASSISTANT and conversation_id in self.shown_memory
        turn = Turn(
            pk=pk,
            parent_id=parent,
            forgotten=row.forgotten,
            doubts=[each for each in row.doubts if not each[2]],  # no source is imported
            general_knowledge=row.general_knowledge,
            used_memory=row.used_memory,
            after_memory=may_be_after if row.after_memory is None else row.after_memory,
            status=Turn.Status.STOPPED if row.status == Turn.Status.STREAMING else row.status,
            **row.model_dump(
                include={"role", "content", "mode", "model", "declined", "created_at"}
            ),
        )
        labels = row.imported.model_dump() if row.imported else None
        if row.learning is None:
            return Message(turn, labels, Consent.OFF)
        return Message(turn, labels, row.learning.consent, row.learning.state)

    def _transcript(self, pk: UUID, messages: list[Message]) -> Transcript:
        there, ids, so_far = self.conversations[pk], self.ids["turns"], self.turns_there[pk]
        shown = self.gaps.nearest(there.head)
        head = ids[shown] if ids.get(shown) in so_far else self.last_turn[pk]
        conversation = self._conversation(pk, there)
        return Transcript(conversation, messages, head, ids.get(there.titled_from), so_far)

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
        deleted = self._deleted(missing)
        for pk, row in missing.items():
            quotes = {turns[each.turn]: each.quote for each in row.sources if each.turn in turns}
            same = (known.get((turn, row.topic, row.value)) for turn in quotes)
            is_forgotten = forgotten_here & set(quotes) and not self.brings_back
            belongs_to = {row.project, *(each.turn for each in row.sources)}
            if twin := next(filter(None, same), None):
                self.ids["facts"][row.id] = twin
                self.outcome.already_here["facts"] += 1
            elif not _may_keep(row):
                continue
            elif pk in deleted or is_forgotten or belongs_to & self.left_out:
                self._leave_out("facts", row)
            elif quotes or row.by_hand:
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
            (UsedTurn(answer_id=answer, turn_id=turn) for answer, turn in seen), BATCH
        )
        linked = UsedMemory.objects.filter(answer__in=answers)
        recalled = set(linked.values_list("answer", "fact", "turn"))
        links = [
            UsedMemory(
                answer_id=answer,
                fact_id=fact,
                turn_id=turn,
                **used.model_dump(exclude={"fact", "turn"}),
            )
            for answer, row in answers.items()
            for used in row.used_memories
            for fact, turn in [(facts.get(used.fact), turns.get(used.turn))]
            if (fact or turn) and (answer, fact, turn) not in recalled
        ]
        UsedMemory.objects.bulk_create(links, BATCH)

    @transaction.atomic
    def _request_work(self, conversation_ids: list[UUID]) -> None:
        lock_memory(self.user.pk)
        remaining = Conversation.objects.filter(pk__in=conversation_ids)
        request_work(list(remaining.values_list("pk", flat=True)))


def _without_erased(rows: list[TurnRecord]) -> list[TurnRecord]:
    """An answer does not come back with the words of a document or version erased here since."""
    named = {pk for row in rows for pk in row.documents}
    entries = AuditEntry.objects.filter(action=Kind.DOCUMENT, subject_id__in=named)
    deleted = set(entries.values_list("subject_id", flat=True))
    oldest = dict(Document.objects.filter(pk__in=named).values_list("pk", "erased_before"))

    def is_erased(row: TurnRecord) -> bool:
        return any(pk in deleted or n < oldest.get(pk, 0) for pk, n in row.documents.items())

    blank = {"content": ERASED, "mode": Turn.Mode.FIXED, "forgotten": [], "doubts": []}
    return [row.model_copy(update=blank) if is_erased(row) else row for row in rows]


def _may_keep(fact: FactRecord) -> bool:
    has_expired = fact.expires_at is not None and fact.expires_at <= timezone.now()
    return not has_expired and not holds_secret(fact.text)
