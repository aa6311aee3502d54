"""The REST routes for the files attached to a conversation."""

from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.shortcuts import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.attachments.attaching import attach
from conversations.doors.rest.erasure import erasure_response
from conversations.history.conversations import find_conversation
from conversations.models import Attachment
from ragchat.accounts.authentication import caller
from ragchat.base.api import list_response
from ragchat.base.errors import Refusal


class AttachmentsView(APIView):
    parser_classes = [MultiPartParser]

    def get(self, request: Request, conversation_id: UUID) -> Response:
        attachments = find_conversation(caller(request), conversation_id).attachments.all()
        return list_response(request, attachments, "created_at", describe_attachment)

    def post(self, request: Request, conversation_id: UUID) -> Response:
        user = caller(request)
        find_conversation(user, conversation_id)
        uploads = request.FILES.getlist("file")
        if len(uploads) != 1 or not isinstance(upload := uploads[0], UploadedFile):
            raise Refusal("Send one file, as a multipart field named file.")
        attachment = attach(user, conversation_id, upload.name or "", upload)
        return Response(describe_attachment(attachment), 202)


class AttachmentView(APIView):
    def get(self, request: Request, conversation_id: UUID, attachment_id: UUID) -> Response:
        return Response(describe_attachment(_find(request, conversation_id, attachment_id)))

    def delete(self, request: Request, conversation_id: UUID, attachment_id: UUID) -> Response:
        return erasure_response(request, _find(request, conversation_id, attachment_id))


def describe_attachment(attachment: Attachment) -> dict[str, Any]:
    return {
        "id": str(attachment.pk),
        "filename": attachment.filename,
        "size": attachment.size,
        "status": attachment.status,
        "progress": attachment.progress,
        "error": attachment.error,
        "warning": attachment.warning,
        "created_at": attachment.created_at.isoformat(),
    }


def _find(request: Request, conversation_id: UUID, attachment_id: UUID) -> Attachment:
    conversation = find_conversation(caller(request), conversation_id)
    return get_object_or_404(conversation.attachments, pk=attachment_id)
