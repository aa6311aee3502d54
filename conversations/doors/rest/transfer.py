"""The REST routes by which people take their data out, and bring it in."""

import json
from collections.abc import Mapping
from typing import IO, Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.history.conversations import find_conversation
from conversations.memory.state import state_of
from conversations.models import Import
from conversations.transfer.download import markdown_of
from conversations.transfer.export.streaming import export_response
from conversations.transfer.imports.archive import Archive, check_size
from conversations.transfer.imports.jobs import start_import
from conversations.transfer.imports.own_export import KINDS, import_archive
from conversations.transfer.imports.plain_json import (
    _IN_PARTS,
    MAX_MEGABYTES,
    _object,
    import_conversations,
)
from conversations.transfer.imports.uploads import listings_in
from ragchat.accounts.authentication import caller
from ragchat.base.api import DownloadView, list_response
from ragchat.base.errors import Refusal, TooLarge
from ragchat.base.rates import Rate, spend

RATE = Rate(20, 3600)


class ExportView(APIView):
    http_method_names = ["get", "options"]  # a HEAD would be logged as an export

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may accept only a zip, and errors are JSON all the same."""
        return super().perform_content_negotiation(request, force=True)

    def get(self, request: Request) -> StreamingHttpResponse:
        user = caller(request)
        spend(RATE, "exports", user.pk)
        return export_response(user, user)


class ImportView(APIView):
    parser_classes = [MultiPartParser]

    def post(self, request: Request) -> Response:
        user, upload = caller(request), request.FILES.get("file")
        if not isinstance(upload, UploadedFile) or upload.file is None:
            raise Refusal("Send the export as a multipart field named file.")
        spend(RATE, "imports", user.pk)
        check_size(size := upload.size or 0)
        if listings_in(upload.file):
            return Response(describe_import(start_import(user, upload.file, size)), 202)
        archive = Archive(upload.file)
        outcome = import_archive(user, archive)
        added, here = outcome.added, outcome.already_here
        counts = {
            "added": {kind: added[kind] for kind in KINDS},
            "already_here": {kind: here[kind] for kind in KINDS},
            "skipped": {kind: archive.counts[kind] - added[kind] - here[kind] for kind in KINDS},
        }
        return Response(counts | {"memory": state_of(user.pk).consent}, 201 if added else 200)


@api_view(["GET"])
def list_imports(request: Request) -> Response:
    return list_response(request, caller(request).imports.all(), "-created_at", describe_import)


@api_view(["GET"])
def show_import(request: Request, import_id: UUID) -> Response:
    return Response(describe_import(get_object_or_404(caller(request).imports, pk=import_id)))


def describe_import(job: Import) -> dict[str, Any]:
    def counts(how: str, *kinds: str) -> dict[str, int]:
        return {kind: job.counts.get(f"{how}.{kind}", 0) for kind in kinds}

    return {
        "id": str(job.pk),
        "status": job.status,
        "progress": job.progress,
        "added": counts("added", "conversations", "turns"),
        "already_here": counts("here", "conversations", "turns"),
        "skipped": counts("skipped", "conversations", "turns"),
        "broken": counts("broken", "conversations", "files"),
        "problems": job.problems,
        "error": job.error,
        "created_at": job.created_at.isoformat(),
    }


class LargeJson(BaseParser):
    """Django's limit on a body is too small for years of conversations."""

    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(MAX_MEGABYTES * 2**20 + 1)
        if len(body) > MAX_MEGABYTES * 2**20:
            raise TooLarge(f"The conversations are over {MAX_MEGABYTES} MB. {_IN_PARTS}")
        try:
            return json.loads(body)
        except ValueError as error:
            raise Refusal(f"This is not valid JSON: {error}") from None


@api_view(["POST"])
@parser_classes([LargeJson])
def import_view(request: Request) -> Response:
    body = _object(request.data, "The request")
    done = import_conversations(caller(request), body.get("conversations"))
    ids = [{"id": pk} for pk in done.conversation_ids]
    return Response({"conversations": ids, "messages": done.messages, "skipped": done.skipped}, 201)


class MarkdownView(DownloadView):
    def get(self, request: Request, conversation_id: UUID) -> HttpResponse:
        conversation = find_conversation(caller(request), conversation_id)
        name = slugify(conversation.title, allow_unicode=True)[:60] or "conversation"
        response = HttpResponse(
            markdown_of(conversation), content_type="text/markdown; charset=utf-8"
        )
        response["Content-Disposition"] = content_disposition_header(True, f"{name}.md") or ""
        return response
