"""Attaches a file to one conversation. All of it is stored under its owner's key."""

from collections import Counter
from uuid import UUID

import numpy as np
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from conversations.history.conversations import find_conversation
from conversations.models import (
    PIECE_BYTES,
    Attachment,
    AttachmentPassage,
    AttachmentPiece,
    Conversation,
)
from knowledge.library.documents import checked_name
from knowledge.search.candidates import Candidate
from knowledge.search.hits import Hit
from ragchat.accounts.models import User
from ragchat.base.errors import Conflict, TooLarge
from ragchat.base.jobs import send_on_commit
from ragchat.base.rates import Rate, spend
from ragchat.inference.configured import embedder
from ragchat.inference.encoder import Floats

MAX_MEGABYTES = 20
MAX_FILES = 10
RATE = Rate(100, 3600)
READ_ATTACHMENTS = "conversations.tasks.read_attachments"


def attach(user: User, conversation_id: UUID, filename: str, content: "File[bytes]") -> Attachment:
    if content.size > MAX_MEGABYTES * 2**20:
        raise TooLarge(f"The file is larger than {MAX_MEGABYTES} MB. Attach a part of it.")
    filename = checked_name(filename, content.size)
    spend(RATE, "attachments", user.pk)
    with transaction.atomic():
        conversation = find_conversation(user, conversation_id, lock=True)
        if conversation.attachments.count() >= MAX_FILES:
            raise Conflict(f"A conversation holds up to {MAX_FILES} files. Remove one first.")
        attachment = conversation.attachments.create(
            owner=user, filename=filename, size=content.size
        )
        for number, piece in enumerate(content.chunks(PIECE_BYTES)):
            attachment.pieces.create(owner=user, number=number, content=piece)
        Conversation.objects.filter(pk=conversation.pk).update(
            had_attachments=True, updated_at=timezone.now()
        )
        send_on_commit(READ_ATTACHMENTS)
    return attachment


def content_of(attachment_id: UUID) -> bytes:
    pieces = AttachmentPiece.objects.filter(attachment=attachment_id).order_by("number")
    return b"".join(pieces.values_list("content", flat=True))


def files_of(conversation: Conversation) -> list[Attachment]:
    """Costs no query in a conversation that never had one."""
    if not conversation.had_attachments:
        return []
    return list(conversation.attachments.order_by("created_at"))


def passages_of(file: Attachment, head_start: float = 0) -> list[Candidate]:
    rows = list(file.passages.order_by("position")) if file.status == file.Status.READY else []
    return [
        Candidate(
            _hit(file, row, len(rows)), Counter(row.terms.split()), _vector(file, row), head_start
        )
        for row in rows
    ]


def _hit(file: Attachment, passage: AttachmentPassage, length: int) -> Hit:
    return Hit(
        passage_id=-passage.pk,  # so that it is never taken for one in the index
        document_id=file.pk,
        filename=file.filename,
        title=file.title,
        page=passage.page,
        heading=passage.heading,
        text=passage.text,
        position=passage.position,
        length=length,
        attached=True,
    )


def _vector(file: Attachment, passage: AttachmentPassage) -> Floats | None:
    if file.embedder != embedder().id:
        return None
    return np.frombuffer(passage.vector, np.float16).astype(np.float32)
