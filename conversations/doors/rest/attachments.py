"""The REST routes for the files attached to a conversation."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from conversations.attachments.attaching import attach
from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.doors.shapes import JobShape
from conversations.history.conversations import find_conversation
from conversations.models import Attachment
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import Accepted, OneFileForm, Page, Pager

api = Section("Conversations", "api/v1/conversations/<uuid:conversation_id>/")


class AttachmentShape(JobShape):
    filename: str
    size: int
    warning: str


@api.route("POST", "attachments/")
def attach_file(user: User, conversation_id: UUID, body: OneFileForm) -> Accepted[AttachmentShape]:
    """Attach a file, private to this conversation."""
    find_conversation(user, conversation_id)
    upload = body.read()["file"]
    return AttachmentShape.of(attach(user, conversation_id, upload.name, upload)), 202


@api.route("GET", "attachments/")
def list_attachments(user: User, conversation_id: UUID, pager: Pager) -> Page[AttachmentShape]:
    """List the attached files."""
    attachments = find_conversation(user, conversation_id).attachments.all()
    return pager.page(attachments, "created_at", AttachmentShape.of)


@api.route("GET", "attachments/<uuid:attachment_id>/")
def get_attachment(user: User, conversation_id: UUID, attachment_id: UUID) -> AttachmentShape:
    """Read an attached file's status."""
    return AttachmentShape.of(_find(user, conversation_id, attachment_id))


@api.route("DELETE", "attachments/<uuid:attachment_id>/")
def erase_attachment(
    user: User, conversation_id: UUID, attachment_id: UUID, preview: Preview
) -> Erased:
    """Erase an attached file."""
    return erased(_find(user, conversation_id, attachment_id), user, preview)


def _find(user: User, conversation_id: UUID, attachment_id: UUID) -> Attachment:
    return get_object_or_404(find_conversation(user, conversation_id).attachments, pk=attachment_id)
