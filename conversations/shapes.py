"""Conversations and turns as clients see them, on REST and on the socket alike."""

from typing import Any

from conversations.markdown import render_answer
from conversations.models import Conversation, Source, Turn


def describe_conversation(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": str(conversation.pk),
        "title": conversation.title,
        "temporary": conversation.temporary,
        "created_at": conversation.created_at.isoformat(),
        "updated_at": conversation.updated_at.isoformat(),
    }


def describe_turn(turn: Turn, html: bool = False) -> dict[str, Any]:
    """Load the turn with `with_sources`."""
    sources = [] if turn.declined else list(turn.sources.all())
    described = {
        "id": str(turn.pk),
        "role": turn.role,
        "content": turn.content,
        "status": turn.status,
        "declined": turn.declined,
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
