"""The REST routes for documents and search."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge.documents import add_document, retry_document
from knowledge.models import DEFAULT_COLLECTION_ID, Collection, Document
from knowledge.search.query import MAX_QUESTION_LENGTH, build_query
from knowledge.search.ranking import search
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role, User
from ragchat.base.api import CleanText, list_response, read
from ragchat.inference.chat import Message


class UploadForm(serializers.Serializer[Any]):
    file = serializers.FileField(allow_empty_file=True)
    filename = CleanText(required=False)  # may hold folders, which multipart's own name cannot
    collection = serializers.PrimaryKeyRelatedField(
        queryset=Collection.objects.all(), pk_field=serializers.UUIDField(), default=None
    )


class HistoryForm(serializers.Serializer[Any]):
    role = serializers.ChoiceField(["user", "assistant", "system"])
    content = CleanText(allow_blank=True)


class SearchForm(serializers.Serializer[Any]):
    query = CleanText(max_length=MAX_QUESTION_LENGTH)
    history = HistoryForm(many=True, required=False, allow_null=True)
    k = serializers.IntegerField(min_value=1, max_value=50, default=10)


class DocumentsView(APIView):
    parser_classes = [MultiPartParser]

    def get(self, request: Request) -> Response:
        return list_response(request, documents_of(caller(request)), "-created_at", describe)

    def post(self, request: Request) -> Response:
        user = caller(request, Role.STAFF)
        form = read(UploadForm, request.data)
        collection_id = form["collection"].pk if form["collection"] else DEFAULT_COLLECTION_ID
        filename = form.get("filename") or form["file"].name
        document, changed = add_document(filename, form["file"], user, collection_id)
        return Response(describe(document), 202 if changed else 200)


class DocumentView(APIView):
    """Reading only: deleting is erasure, which is added where conversations are known."""

    def get(self, request: Request, document_id: UUID) -> Response:
        return Response(describe(get_object_or_404(documents_of(caller(request)), pk=document_id)))


@api_view(["POST"])
def retry(request: Request, document_id: UUID) -> Response:
    user = caller(request, Role.STAFF)
    document = get_object_or_404(documents_of(user), pk=document_id)
    retry_document(document, user)
    return Response(describe(document), 202)


@api_view(["POST"])
def search_passages(request: Request) -> Response:
    form = read(SearchForm, request.data)
    history = [Message(**message) for message in form.get("history") or []]
    hits = search(caller(request), build_query(form["query"], history), form["k"]).hits
    fields = ("document_id", "filename", "text", "page", "heading", "score")
    return Response({"results": [{name: getattr(hit, name) for name in fields} for hit in hits]})


def documents_of(user: User) -> QuerySet[Document]:
    return Document.objects.visible_to(user)


def describe(document: Document) -> dict[str, Any]:
    fields = ("id", "filename", "status", "error", "warning", "progress", "size", "updated_at")
    described = {name: getattr(document, name) for name in fields}
    return described | {"collection": document.collection_id}
