"""Attaches a file to one conversation. All of it is stored under its owner's key."""

from uuid import UUID

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from conversations.conversations import find_conversation
from conversations.models import PIECE_BYTES, Attachment, AttachmentPiece, Conversation
from knowledge.documents import checked_name
from ragchat.accounts.models import User
from ragchat.base.errors import Conflict, TooLarge
from ragchat.base.jobs import send_on_commit
from ragchat.base.rates import Rate, spend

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
