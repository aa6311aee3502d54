"""Links an answer to all that it is shown, and checks that none of that has gone meanwhile."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.answering.exchange import Draft, Exchange
from conversations.answering.store import lock_if_streaming
from conversations.governance.erasure.redaction import REDACTED
from conversations.history.citations import without_citations
from conversations.history.standing import Standing, ground_of, standing_of
from conversations.memory.models import Fact, RecallEntry, UsedMemory
from conversations.memory.recall.search import FACT, TURN, Memory
from conversations.memory.state import lock_memory, state_of
from conversations.models import Basis, Source, Turn, UsedTurn
from knowledge.library.sightings import note_sightings
from knowledge.models import Passage, Sighting
from knowledge.search.hits import Hit
from ragchat.accounts.encryption import seal
from ragchat.base.errors import NotFound, Refusal
from ragchat.base.prepared import change, insert, prepared
from ragchat.base.threads import in_thread
from ragchat.inference.providers import providers


class EvidenceGone(Refusal):
    code = "answer_failed"
    status = 502

    def __init__(self) -> None:
        super().__init__("Something that this answer drew on has just been deleted or changed.")


async def use(
    exchange: Exchange,
    draft: Draft,
    sources: Sequence[Hit],
    turn_ids: Sequence[UUID],
    memories: Sequence[Memory],
) -> None:
    """Replaces any earlier evidence, as when the model fails and the answer is quoted instead."""
    draft.sources, draft.memories = sources, memories
    draft.turn_ids = list({*turn_ids, *draft.query_turns})
    await in_thread(_take_in, exchange, draft)
    now = timezone.now()
    draft.figures["memory_days"] = [max((now - each.said_at).days, 0) for each in memories]


def _take_in(exchange: Exchange, draft: Draft) -> None:
    (store_evidence if exchange.is_stored else check_evidence)(exchange.answer, draft)
    if exchange.is_seen:
        shown = (hit.document_id for hit in draft.sources if not hit.attached)
        try:
            note_sightings(exchange.user, shown, Sighting.How.ANSWER)
        except IntegrityError:  # the account has just been erased
            raise EvidenceGone from None


async def require_current(exchange: Exchange, draft: Draft) -> None:
    """Before anything of the prompt is sent on, since an approval can take minutes."""
    now = providers().get(exchange.provider.id)
    if now is None or now.kept != exchange.provider.kept:
        raise EvidenceGone
    if exchange.is_stored:
        await in_thread(store_evidence, exchange.answer, draft)
    await in_thread(check_evidence, exchange.answer, draft, Standing.CURRENT)


def check_evidence(answer: Turn, draft: Draft, worst: Standing = Standing.OUTDATED) -> None:
    if standing_of(answer.owner_id, draft.grounds) > worst:
        raise EvidenceGone
    if draft.is_private:  # it names what is gone
        return
    facts = {memory.id: memory.text for memory in draft.memories if memory.kind == FACT}
    if facts and dict(_texts_of(facts)) != facts:
        raise EvidenceGone
    turns = [memory for memory in draft.memories if memory.kind == TURN]
    if len(_entries_of([memory.id for memory in turns])) < len(turns) or any(
        map(_is_redacted_since, turns)
    ):
        raise EvidenceGone
    needs_consent = any(each.conversation_id != answer.conversation_id for each in draft.memories)
    if needs_consent and not state_of(answer.owner_id).is_active:
        raise EvidenceGone


def store_evidence(answer: Turn, draft: Draft) -> None:
    try:
        with transaction.atomic():
            if draft.memories:
                lock_memory(answer.owner_id)
            if not lock_if_streaming(answer):
                raise NotFound("This answer was deleted.")
            check_evidence(answer, draft)
            _replace_links(answer, draft)
    except IntegrityError:  # the foreign keys are checked as it commits, so nothing slips between
        raise EvidenceGone from None


def _replace_links(answer: Turn, draft: Draft) -> None:
    after_memory = draft.is_after_memory(answer.conversation_id)
    if draft.was_linked:
        for model in (Source, Basis, UsedTurn, UsedMemory):
            model.objects.filter(answer=answer).delete()
    if draft.was_linked or after_memory:
        change(Turn, answer.pk, after_memory=after_memory)
    draft.was_linked = True
    passage_ids = set(_still_stored([hit.passage_id for hit in draft.sources]))
    owner_id = answer.owner_id
    sources = (
        {
            "number": number,
            "passage_id": hit.passage_id if hit.passage_id in passage_ids else None,
            "page": hit.page,
            "heading": seal(owner_id, hit.heading),
            "text": seal(owner_id, hit.text),
            **ground_of(hit)._asdict(),
        }
        for number, hit in enumerate(draft.sources, 1)
    )
    memories = ({f"{m.kind}_id": m.id, "why": " ".join(m.why)} for m in draft.memories)
    insert(Source, sources, answer_id=answer.pk, owner_id=owner_id)
    insert(
        Basis, (each._asdict() for each in draft.grounds), answer_id=answer.pk, owner_id=owner_id
    )
    insert(UsedTurn, ({"turn_id": pk} for pk in draft.turn_ids), answer_id=answer.pk)
    insert(UsedMemory, memories, answer_id=answer.pk, used=False)


@prepared
def _texts_of(facts: Collection[UUID]) -> QuerySet[Fact, tuple[UUID, str]]:
    return Fact.objects.filter(pk__in=facts).values_list("pk", "text")


@prepared
def _entries_of(turns: Collection[UUID]) -> QuerySet[RecallEntry, int]:
    return RecallEntry.objects.filter(turn__in=turns).values_list("pk", flat=True)


@prepared
def _still_stored(passages: Collection[int]) -> QuerySet[Passage, int]:
    return Passage.objects.filter(pk__in=passages).values_list("pk", flat=True)


def _is_redacted_since(memory: Memory) -> bool:
    if memory.role != Turn.Role.ASSISTANT:
        return False
    content = Turn.objects.values_list("content", flat=True).get(pk=memory.id)
    recalled, now = ("".join(without_citations(text).split()) for text in (memory.text, content))
    return REDACTED in content and recalled.strip("…") not in now
