"""Conversations and turns as clients see them, on REST and on the socket alike."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Prefetch

from conversations.markdown import render_answer
from conversations.memory.models import FactSource, UsedMemory
from conversations.models import Conversation, SentQuestion, Source, Turn
from knowledge.models import Document
from ragchat.accounts.models import User


def describe_conversation(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": str(conversation.pk),
        "title": conversation.title,
        "project": conversation.project_id and str(conversation.project_id),
        "temporary": conversation.temporary,
        "created_at": conversation.created_at.isoformat(),
        "updated_at": conversation.updated_at.isoformat(),
    }


def describe_turn(turn: Turn, html: bool = False) -> dict[str, Any]:
    return describe_turns([turn], html)[0]


def describe_turns(turns: Sequence[Turn], html: bool = False) -> list[dict[str, Any]]:
    """Turns of one person, loaded with `with_sources`."""
    readable = _readable_documents(turns)
    questions = [turn.parent_id for turn in turns if turn.role == Turn.Role.ASSISTANT]
    sent = set(
        SentQuestion.objects.filter(question__in=questions).values_list("question", flat=True)
    )
    memories = _memories_used(turns)
    return [
        _describe_turn(turn, readable, turn.parent_id in sent, html)
        | {"memories": memories[turn.pk]}
        for turn in turns
    ]


def _memories_used(turns: Sequence[Turn]) -> dict[UUID, list[dict[str, Any]]]:
    """Read from the facts and turns themselves, so that no copy outlives them."""
    used = UsedMemory.objects.filter(answer__in=[turn.pk for turn in turns])
    sources = FactSource.objects.select_related("turn").order_by("turn__created_at")
    memories = defaultdict(list)
    for each in used.select_related("fact", "turn").prefetch_related(
        Prefetch("fact__sources", sources)
    ):
        if not (each.turn and each.turn.forgotten):
            memories[each.answer_id].append(_describe_memory(each))
    return memories


def _describe_memory(used: UsedMemory) -> dict[str, Any]:
    if used.fact:
        origin = next((source.turn for source in reversed(used.fact.sources.all())), None)
        said_at = (origin or used.fact).created_at
        kind, pk, text = "fact", used.fact.pk, used.fact.text
    else:
        origin = used.turn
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


def _readable_documents(turns: Sequence[Turn]) -> set[UUID]:
    """Access may have ended since an answer was given, and its sources are then left out."""
    used = {source.document_id for turn in turns for source in turn.sources.all()}
    # The account may have been erased since the turns were read.
    if not used or not (owner := User.objects.filter(pk=turns[0].owner_id).first()):
        return set()
    documents = Document.objects.visible_to(owner)
    return set(documents.filter(pk__in=used).values_list("pk", flat=True))


def _describe_turn(turn: Turn, readable: set[UUID], sent: bool, html: bool) -> dict[str, Any]:
    used = [] if turn.declined else turn.sources.all()
    sources = [source for source in used if source.document_id in readable]
    described = {
        "id": str(turn.pk),
        "role": turn.role,
        "content": turn.content,
        "status": turn.status,
        "declined": turn.declined,
        "sent_to_team": sent,
        "mode": turn.mode or None,
        "ai_generated": turn.role == Turn.Role.ASSISTANT,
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
        "document_id": str(source.document_id),
        "filename": source.document.filename,
        "page": source.page,
        "heading": source.heading,
        "text": source.text,
        "cited": source.cited,
    }
