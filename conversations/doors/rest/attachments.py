"""The REST routes for the files of a conversation, and of a project."""

from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from conversations.attachments.attaching import (
    MAX_MEGABYTES,
    add_to_project,
    attach,
    move_to_project,
)
from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.doors.shapes import JobShape
from conversations.history.conversations import find_conversation
from conversations.models import Attachment, Picture
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import Accepted, OneFileForm, Page, Pager

api = Section("Files")
_OF_A_CONVERSATION = "conversations/<uuid:conversation_id>/attachments/"
_OF_A_PROJECT = "projects/<uuid:project_id>/attachments/"
_ONE = "<uuid:attachment_id>/"


class AttachmentShape(JobShape):
    filename: str
    size: int
    warning: str
    is_picture: bool
    """Whether, once ready, it is given to a model that sees"""


@api.route("POST", _OF_A_CONVERSATION, megabytes=MAX_MEGABYTES)
def attach_file(user: User, conversation_id: UUID, body: OneFileForm) -> Accepted[AttachmentShape]:
    """Attach a file, private to this conversation."""
    find_conversation(user, conversation_id)
    upload = body.read()["file"]
    return AttachmentShape.of(attach(user, conversation_id, upload.name, upload)), 202


@api.route("GET", _OF_A_CONVERSATION)
def list_attachments(user: User, conversation_id: UUID, pager: Pager) -> Page[AttachmentShape]:
    """List the attached files."""
    attachments = find_conversation(user, conversation_id).attachments.all()
    return pager.page(attachments, "created_at", AttachmentShape.of)


@api.route("GET", _OF_A_CONVERSATION + _ONE)
def get_attachment(user: User, conversation_id: UUID, attachment_id: UUID) -> AttachmentShape:
    """Read an attached file's status."""
    return AttachmentShape.of(_find(user, attachment_id, conversation=conversation_id))


@api.route("DELETE", _OF_A_CONVERSATION + _ONE)
def erase_attachment(
    user: User, conversation_id: UUID, attachment_id: UUID, preview: Preview
) -> Erased:
    """Erase an attached file."""
    return erased(_find(user, attachment_id, conversation=conversation_id), user, preview)


@api.route("POST", f"{_OF_A_CONVERSATION}{_ONE}move/")
def move_attachment(user: User, conversation_id: UUID, attachment_id: UUID) -> AttachmentShape:
    """Move an attached file into its conversation's project."""
    _find(user, attachment_id, conversation=conversation_id)
    return AttachmentShape.of(move_to_project(user, conversation_id, attachment_id))


@api.route("POST", _OF_A_PROJECT, megabytes=MAX_MEGABYTES)
def add_project_file(user: User, project_id: UUID, body: OneFileForm) -> Accepted[AttachmentShape]:
    """Add a file that every conversation of this project uses."""
    get_object_or_404(user.projects, pk=project_id)
    upload = body.read()["file"]
    return AttachmentShape.of(add_to_project(user, project_id, upload.name, upload)), 202


@api.route("GET", _OF_A_PROJECT)
def list_project_files(user: User, project_id: UUID, pager: Pager) -> Page[AttachmentShape]:
    """List a project's files."""
    files = get_object_or_404(user.projects, pk=project_id).attachments.all()
    return pager.page(files, "created_at", AttachmentShape.of)


@api.route("GET", _OF_A_PROJECT + _ONE)
def get_project_file(user: User, project_id: UUID, attachment_id: UUID) -> AttachmentShape:
    """Read the status of a project's file."""
    return AttachmentShape.of(_find(user, attachment_id, project=project_id))


@api.route("DELETE", _OF_A_PROJECT + _ONE)
def erase_project_file(
    user: User, project_id: UUID, attachment_id: UUID, preview: Preview
) -> Erased:
    """Erase a project's file."""
    return erased(_find(user, attachment_id, project=project_id), user, preview)


@api.route("GET", "pictures/" + _ONE)
def get_picture(user: User, attachment_id: UUID) -> Annotated[HttpResponse, "image/jpeg"]:
    """Read an attached picture, as a model is given it."""
    picture = get_object_or_404(Picture, owner=user, pk=attachment_id)
    return HttpResponse(picture.content, "image/jpeg")


def _find(user: User, attachment_id: UUID, **holder: UUID) -> Attachment:
    return get_object_or_404(Attachment, owner=user, pk=attachment_id, **holder)
