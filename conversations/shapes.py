"""Conversations and turns as clients see them, on REST and on the socket alike."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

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
    return describe_turns([turn], html)[0]


def describe_turns(turns: Sequence[Turn], html: bool = False) -> list[dict[str, Any]]:
    """Turns of one person, loaded with `with_sources`."""
    readable = _readable_documents(turns)
    questions = [turn.parent_id for turn in turns if turn.role == Turn.Role.ASSISTANT]
    sent = SentQuestion.objects.filter(question__in=questions).values_list("question", flat=True)
    return [_describe_turn(turn, readable, turn.parent_id in sent, html) for turn in turns]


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
