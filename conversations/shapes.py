"""Conversations and turns as clients see them, on REST and on the socket alike."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from conversations.markdown import render_answer
from conversations.models import Conversation, SentQuestion, Source, Turn
from knowledge.models import Document
from ragchat.accounts.models import User


def describe_conversation(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": str(conversation.pk),
        "title": conversation.title,
        "temporary": conversation.temporary,
        "created_at": conversation.created_at.isoformat(),
        "updated_at": conversation.updated_at.isoformat(),
    }


def describe_turn(turn: Turn, html: bool = False) -> dict[str, Any]:
    """Load the turn with `with_sources`. It asks the database, so call it from a thread."""
    owner = User.objects.filter(pk=turn.owner_id).first()  # may have been erased meanwhile
    readable = _readable_documents([turn], owner) if owner else set()
    sent = SentQuestion.objects.filter(question__children=turn.pk).exists()
    return _describe_turn(turn, readable, sent, html)


def describe_turns(turns: QuerySet[Turn], owner: User, html: bool) -> list[dict[str, Any]]:
    """As `describe_turn`, with no more queries for many than for one."""
    sent = Exists(SentQuestion.objects.filter(question=OuterRef("parent")))
    loaded = list(turns.annotate(sent=sent))
    readable = _readable_documents(loaded, owner)
    return [_describe_turn(turn, readable, turn.sent, html) for turn in loaded]


def _readable_documents(turns: Sequence[Turn], owner: User) -> set[UUID]:
    """Access may have ended since an answer was given, and its sources are then left out."""
    used = {source.document_id for turn in turns for source in turn.sources.all()}
    return set(Document.objects.visible_to(owner).filter(pk__in=used).values_list("pk", flat=True))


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
        "memories": [],
        "created_at": turn.created_at.isoformat(),
    }
    if html and turn.role == Turn.Role.ASSISTANT:
        described["html"] = render_answer(turn.content, [source.number for source in sources])
    return described


def _describe_source(source: Source) -> dict[str, Any]:
    return {
        "number": source.number,
        "document_id": str(source.document_id),
        "filename": source.document.filename,
        "page": source.page,
        "heading": source.heading,
        "text": source.text,
        "cited": source.cited,
    }
