"""Conversations and turns as clients see them, on REST and on the socket alike."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from conversations.assistants.models import DEFAULT_ASSISTANT_ID
from conversations.markdown import render_answer
from conversations.memory.models import FactSource, UsedMemory
from conversations.models import Conversation, SentQuestion, Source, Turn
from conversations.operations.models import Rating
from conversations.tools.steps import steps_of
from knowledge.models import Document
from knowledge.search.scope import reads_everything
from ragchat.accounts.models import User
from ragchat.base.prepared import prepared


def describe_conversation(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": str(conversation.pk),
        "title": conversation.title,
        "project": conversation.project_id and str(conversation.project_id),
        "assistant": str(conversation.assistant_id or DEFAULT_ASSISTANT_ID),
        "temporary": conversation.temporary,
        "pinned": conversation.pinned,
        "created_at": conversation.created_at.isoformat(),
        "updated_at": conversation.updated_at.isoformat(),
    }


def describe_rating(rating: Rating | None) -> dict[str, Any] | None:
    return {"helpful": rating.helpful, "comment": rating.comment} if rating else None


def describe_turn(turn: Turn, html: bool = False) -> dict[str, Any]:
    return describe_turns([turn], html)[0]


def describe_turns(turns: Sequence[Turn], html: bool = False) -> list[dict[str, Any]]:
    """Turns of one person, loaded together with their ratings."""
    sources = _readable_sources(turns)
    questions = [turn.parent_id for turn in turns if turn.role == Turn.Role.ASSISTANT]
    sent = set(_sent_to_team(list(filter(None, questions))))
    memories, steps = _memories_used(turns), steps_of(turns)
    return [
        _describe_turn(turn, sources[turn.pk], turn.parent_id in sent, html)
        | {"memories": memories[turn.pk], "steps": steps[turn.pk]}
        for turn in turns
    ]


def describe_sources(answer: Turn) -> list[dict[str, Any]]:
    return [_describe_source(source) for source in _readable_sources([answer])[answer.pk]]


def _memories_used(turns: Sequence[Turn]) -> dict[UUID, list[dict[str, Any]]]:
    """Read from the facts and turns themselves, so that no copy outlives them."""
    used = _used_memories([turn.pk for turn in turns])
    fact_ids = [each.fact_id for each in used if each.fact_id]
    latest = {
        source.fact_id: source.turn for source in (_fact_sources(fact_ids) if fact_ids else [])
    }
    memories = defaultdict(list)
    for each in used:
        origin = latest.get(each.fact_id) if each.fact_id else each.turn
        if not (each.turn and each.turn.forgotten):
            memories[each.answer_id].append(_describe_memory(each, origin))
    return memories


def _describe_memory(used: UsedMemory, origin: Turn | None) -> dict[str, Any]:
    if used.fact:
        said_at = (origin or used.fact).created_at
        kind, pk, text = "fact", used.fact.pk, used.fact.text
    else:
        assert origin is not None
        kind, pk, text, said_at = "turn", origin.pk, origin.content, origin.created_at
    return {
        "kind": kind,
        "id": str(pk),
        "text": text,
        "said_at": said_at.isoformat(),
        "why": used.why.split(),
        "conversation": origin and str(origin.conversation_id),
        "turn": origin and str(origin.pk),
    }


def _readable_sources(turns: Sequence[Turn]) -> dict[UUID, list[Source]]:
    """Access may have ended since an answer was given, and its sources are then left out."""
    used = _sources([turn.pk for turn in turns if not turn.declined])
    readable = _readable_documents(turns[0].owner_id, used) if used else set()
    sources = defaultdict(list)
    for source in used:
        if source.attachment_id or source.document_id in readable:
            sources[source.answer_id].append(source)
    return sources


def _readable_documents(owner_id: UUID, sources: Sequence[Source]) -> set[UUID]:
    used = {source.document_id for source in sources if source.document_id}
    # The account may have been erased since the turns were read.
    if not (owners := _user(owner_id)):
        return set()
    if reads_everything(owners[0]):
        return used
    documents = Document.objects.visible_to(owners[0])
    return set(documents.filter(pk__in=used).values_list("pk", flat=True))


def _describe_turn(turn: Turn, sources: list[Source], sent: bool, html: bool) -> dict[str, Any]:
    described = {
        "id": str(turn.pk),
        "parent": turn.parent_id and str(turn.parent_id),
        "role": turn.role,
        "content": turn.content,
        "status": turn.status,
        "declined": turn.declined,
        "sent_to_team": sent,
        "rating": describe_rating(getattr(turn, "rating", None)),
        "mode": turn.mode or None,
        "ai_generated": turn.role == Turn.Role.ASSISTANT,
        "assistant": str(turn.assistant_id or DEFAULT_ASSISTANT_ID) if turn.mode else None,
        "general_knowledge": turn.general_knowledge,
        "notice": turn.notice,
        "sources": [_describe_source(source) for source in sources],
        "created_at": turn.created_at.isoformat(),
    }
    if html and turn.role == Turn.Role.ASSISTANT:
        described["html"] = render_answer(turn.content, [source.number for source in sources])
    return described


def _describe_source(source: Source) -> dict[str, Any]:
    return {
        "number": source.number,
        "passage": source.passage_id,
        "document_id": source.document_id and str(source.document_id),
        "attachment_id": source.attachment_id and str(source.attachment_id),
        "filename": source.filename,
        "page": source.page,
        "heading": source.heading,
        "text": source.text,
        "cited": source.cited,
    }


@prepared
def _user(pk: UUID) -> QuerySet[User]:
    return User.objects.filter(pk=pk)


@prepared
def _sources(answer_ids: list[UUID]) -> QuerySet[Source]:
    return Source.objects.filter(answer__in=answer_ids).select_related("document", "attachment")


@prepared
def _sent_to_team(question_ids: list[UUID]) -> QuerySet[SentQuestion, UUID]:
    return SentQuestion.objects.filter(question__in=question_ids).values_list("question", flat=True)


@prepared
def _used_memories(answer_ids: list[UUID]) -> QuerySet[UsedMemory]:
    return UsedMemory.objects.filter(answer__in=answer_ids).select_related("fact", "turn")


@prepared
def _fact_sources(fact_ids: list[UUID]) -> QuerySet[FactSource]:
    sources = FactSource.objects.filter(fact__in=fact_ids).select_related("turn")
    return sources.order_by("turn__created_at")
