"""The REST routes for documents, their passages and their tags."""

import unicodedata
from collections.abc import AsyncIterator
from pathlib import PurePosixPath
from typing import IO, Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge.library.documents import (
    add_document,
    move_document,
    overall_progress,
    replace_document,
    retry_document,
)
from knowledge.library.tags import add_tags, checked_tags, set_tags, tag_counts
from knowledge.models import DEFAULT_COLLECTION_ID, Collection, Document, Edition, Passage
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role, User
from ragchat.base.api import PAGE_SIZE, CleanText, DownloadView, list_response, read
from ragchat.base.errors import NotFound
from ragchat.base.threads import release_connection
from ragchat.inference.configured import embedder

_PDF = b"%PDF-"
_CHUNK_BYTES = 256 * 1024


class FileForm(serializers.Serializer[Any]):
    file = serializers.FileField(allow_empty_file=True)
    filename = CleanText(required=False)  # may hold folders, which multipart's own name cannot


class FilingForm(serializers.Serializer[Any]):
    collection = serializers.PrimaryKeyRelatedField(
        queryset=Collection.objects.all(), pk_field=serializers.UUIDField(), default=None
    )
    tags = serializers.ListField(child=CleanText(allow_blank=True), max_length=100, required=False)


class UploadForm(FileForm, FilingForm):
    pass


class FilterForm(serializers.Serializer[Any]):
    id = serializers.ListField(child=serializers.UUIDField(), max_length=PAGE_SIZE, default=list)
    name = CleanText(allow_blank=True, default="")
    status = serializers.ChoiceField(Document.Status.values, allow_blank=True, default="")
    collection = serializers.UUIDField(default=None)
    tag = CleanText(allow_blank=True, default="")


class DocumentsView(APIView):
    parser_classes = [MultiPartParser]

    def get(self, request: Request) -> Response:
        documents = _filtered(caller(request), read(FilterForm, request.query_params))
        return list_response(request, _with_details(documents), "-created_at", _describe)

    def post(self, request: Request) -> Response:
        user = caller(request, Role.STAFF)
        form = read(UploadForm, request.data)
        collection_id = form["collection"].pk if form["collection"] else DEFAULT_COLLECTION_ID
        filename = form.get("filename") or form["file"].name
        tags = checked_tags(form.get("tags", ()))
        document, changed = add_document(filename, form["file"], user, collection_id)
        if tags:
            add_tags(document, tags)
        return _document_response(user, document.pk, 202 if changed else 200)


class DocumentView(APIView):
    """Deleting is erasure, which is added where conversations are known."""

    def get(self, request: Request, document_id: UUID) -> Response:
        return _document_response(caller(request), document_id)

    def patch(self, request: Request, document_id: UUID) -> Response:
        user = caller(request, Role.STAFF)
        document, form = find_document(user, document_id), read(FilingForm, request.data)
        with transaction.atomic():
            if "tags" in form:
                set_tags(document, form["tags"])
            if form["collection"]:
                move_document(document, form["collection"].pk, user)
        return _document_response(user, document_id)


@api_view(["POST"])
@parser_classes([MultiPartParser])
def replace(request: Request, document_id: UUID) -> Response:
    user = caller(request, Role.STAFF)
    document, form = find_document(user, document_id), read(FileForm, request.data)
    filename = form.get("filename") or form["file"].name
    changed = replace_document(document, filename, form["file"], user)
    return _document_response(user, document_id, 202 if changed else 200)


@api_view(["POST"])
def retry(request: Request, document_id: UUID) -> Response:
    user = caller(request, Role.STAFF)
    with transaction.atomic():  # or a quick worker could have failed it again before the reply
        retry_document(find_document(user, document_id), user)
        return _document_response(user, document_id, 202)


@api_view(["GET"])
def passages(request: Request, document_id: UUID) -> Response:
    document = find_document(caller(request), document_id)
    fields = ("position", "page", "heading", "text")
    live = Passage.objects.filter(edition__document=document, edition__live=True).only(*fields)
    return list_response(
        request, live, "position", lambda passage: {name: getattr(passage, name) for name in fields}
    )


@api_view(["GET"])
def progress(request: Request) -> Response:
    return Response(overall_progress(caller(request, Role.STAFF)))


@api_view(["GET"])
def tags(request: Request) -> Response:
    counts = tag_counts(caller(request)).items()
    return Response({"results": [{"name": t, "documents": n} for t, n in counts], "next": None})


def find_document(user: User, document_id: UUID) -> Document:
    return get_object_or_404(Document.objects.visible_to(user), pk=document_id)


def _filtered(user: User, form: dict[str, Any]) -> QuerySet[Document]:
    lookups = {
        "pk__in": form["id"],
        "filename__icontains": unicodedata.normalize("NFC", form["name"]),
        "status": form["status"],
        "collection": form["collection"],
    }
    given = {lookup: value for lookup, value in lookups.items() if value}
    documents = Document.objects.visible_to(user).filter(**given)
    return documents.tagged([form["tag"]]) if form["tag"] else documents


def _with_details(documents: QuerySet[Document]) -> QuerySet[Any]:
    live = Edition.objects.filter(document=OuterRef("pk"), live=True).values("embedder")
    return documents.annotate(live_embedder=Subquery(live)).prefetch_related("tags")


def _document_response(user: User, document_id: UUID, status: int = 200) -> Response:
    documents = _with_details(Document.objects.visible_to(user))
    return Response(_describe(get_object_or_404(documents, pk=document_id)), status)


def _describe(document: Any) -> dict[str, Any]:
    """Load the document with `_with_details`."""
    fields = ("id", "filename", "status", "error", "warning", "progress", "size", "updated_at")
    return {name: getattr(document, name) for name in fields} | {
        "collection": document.collection_id,
        "tags": [tag.name for tag in document.tags.all()],
        "searchable": document.live_embedder is not None,
        "reembedding": document.live_embedder not in (None, embedder().id),
    }


class OriginalView(DownloadView):
    def get(self, request: Request, document_id: UUID) -> StreamingHttpResponse:
        """Only a PDF is shown. Anything else could be a page, which would run as this site."""
        document = find_document(caller(request), document_id)
        release_connection()
        try:
            file = default_storage.open(document.file)
        except FileNotFoundError:
            raise NotFound("This file was just replaced or deleted.") from None
        name = PurePosixPath(document.filename).name
        is_pdf = name.lower().endswith(".pdf") and file.read(len(_PDF)) == _PDF
        file.seek(0)
        kind = "application/pdf" if is_pdf else "application/octet-stream"
        response = StreamingHttpResponse(_chunks(file), content_type=kind)
        response["Content-Disposition"] = content_disposition_header(not is_pdf, name) or ""
        response["Content-Length"] = document.size
        return response


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django's own file response would hold the whole file in memory."""
    with file:
        while chunk := await sync_to_async(file.read, thread_sensitive=False)(_CHUNK_BYTES):
            yield chunk
