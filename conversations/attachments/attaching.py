"""Attaches a file to a conversation or a project. All of it is stored under its owner's key."""

from uuid import UUID

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from conversations.history.conversations import find_conversation, lock_project
from conversations.models import PIECE_BYTES, Attachment, AttachmentPiece, Conversation, Project
from knowledge.library.documents import checked_name
from ragchat.accounts.models import User
from ragchat.base.errors import Conflict, NotFound, TooLarge
from ragchat.base.jobs import send_on_commit
from ragchat.base.rates import Rate, spend

MAX_MEGABYTES = 20
MAX_FILES = 10
MAX_PROJECT_FILES = 30
RATE = Rate(100, 3600)
READ_ATTACHMENTS = "conversations.tasks.read_attachments"


def attach(user: User, conversation_id: UUID, filename: str, content: "File[bytes]") -> Attachment:
    filename = _admit(user, filename, content.size)
    with transaction.atomic():
        conversation = find_conversation(user, conversation_id, lock=True)
        if conversation.attachments.count() >= MAX_FILES:
            raise Conflict(f"A conversation holds up to {MAX_FILES} files. Remove one first.")
        Conversation.objects.filter(pk=conversation.pk).update(
            had_attachments=True, updated_at=timezone.now()
        )
        return _store(Attachment(conversation=conversation, owner=user, filename=filename), content)


def add_to_project(
    user: User, project_id: UUID, filename: str, content: "File[bytes]"
) -> Attachment:
    filename = _admit(user, filename, content.size)
    with transaction.atomic():
        project = _with_room(user, project_id)
        return _store(Attachment(project=project, owner=user, filename=filename), content)


@transaction.atomic
def move_to_project(user: User, conversation_id: UUID, attachment_id: UUID) -> Attachment:
    """It keeps its id, so the answers that cite it still do."""
    conversation = find_conversation(user, conversation_id, lock=True)
    if conversation.project_id is None:
        raise Conflict("This conversation is in no project. Move it into one first.")
    project, files = _with_room(user, conversation.project_id), conversation.attachments
    if not files.filter(pk=attachment_id).update(conversation=None, project=project):
        raise NotFound("This file was moved or deleted.")
    return project.attachments.get(pk=attachment_id)


def _admit(user: User, filename: str, size: int) -> str:
    if size > MAX_MEGABYTES * 2**20:
        raise TooLarge(f"The file is larger than {MAX_MEGABYTES} MB. Attach a part of it.")
    filename = checked_name(filename, size)
    spend(RATE, "attachments", user.pk)
    return filename


def _with_room(user: User, project_id: UUID) -> Project:
    project = lock_project(user, project_id)
    if project.attachments.count() >= MAX_PROJECT_FILES:
        raise Conflict(f"A project holds up to {MAX_PROJECT_FILES} files. Remove one first.")
    return project


def _store(attachment: Attachment, content: "File[bytes]") -> Attachment:
    attachment.size = content.size
    attachment.save()
    for number, piece in enumerate(content.chunks(PIECE_BYTES)):
        attachment.pieces.create(owner_id=attachment.owner_id, number=number, content=piece)
    send_on_commit(READ_ATTACHMENTS)
    return attachment


def content_of(attachment_id: UUID) -> bytes:
    pieces = AttachmentPiece.objects.filter(attachment=attachment_id).order_by("number")
    return b"".join(pieces.values_list("content", flat=True))
