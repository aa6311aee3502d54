"""The REST routes for documents, their passages and their tags."""

from collections.abc import AsyncIterator
from datetime import date, datetime
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Annotated, Any, Literal
from uuid import UUID

from asgiref.sync import sync_to_async
from django.db import transaction
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser

from knowledge.ingestion.screening import warning_about
from knowledge.library import documents, originals
from knowledge.library.documents import Outcome
from knowledge.library.sightings import note_sightings
from knowledge.library.tags import add_tags, checked_tags, set_tags, tag_counts
from knowledge.library.upkeep import LIFE, possible_owners, set_held, set_life
from knowledge.models import Collection, Document, Sighting
from knowledge.parsers import MAX_FILE_BYTES
from ragchat.accounts.models import Role, User
from ragchat.accounts.routes import Section
from ragchat.base.api import PAGE_SIZE, Accepted, CleanText, Form, Page, Pager, Shape, one_of
from ragchat.base.threads import release_connection
from ragchat.inference.configured import embedder

api = Section("Documents")
_ONE = "documents/<uuid:document_id>/"
_PDF = b"%PDF-"
_CHUNK_BYTES = 256 * 1024


class FileForm(Form):
    parser = MultiPartParser
    file = serializers.FileField(allow_empty_file=True)
    filename = CleanText(required=False)  # may hold folders, which multipart's own name cannot


class FilingForm(Form):
    collection = serializers.PrimaryKeyRelatedField(
        queryset=Collection.objects.all(), pk_field=serializers.UUIDField(), default=None
    )
    tags = serializers.ListField(child=CleanText(allow_blank=True), max_length=100, required=False)


class UploadForm(FileForm, FilingForm):
    # Null, since DRF reads a boolean that a multipart body leaves out as false.
    replace = serializers.BooleanField(allow_null=True, default=None)


class LifeForm(Form):
    owner = CleanText(allow_null=True, required=False)
    review_on = serializers.DateField(allow_null=True, required=False)
    expires_on = serializers.DateField(allow_null=True, required=False)

    def validate_owner(self, username: str | None) -> User | None:
        owner = possible_owners().filter(username=username).first() if username else None
        if username and not owner:
            raise serializers.ValidationError("Give the username of one of the staff.")
        return owner


class ChangeForm(FilingForm, LifeForm):
    released = serializers.BooleanField(required=False)
    held = serializers.BooleanField(required=False)


class BulkForm(LifeForm):
    ids = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=1000)


class FilterForm(Form):
    id = serializers.ListField(child=serializers.UUIDField(), max_length=PAGE_SIZE, default=list)
    name = CleanText(allow_blank=True, default="")
    status = serializers.ChoiceField(
        [*Document.Status.values, "held", "removed"], allow_blank=True, default=""
    )
    collection = serializers.UUIDField(default=None)
    tag = CleanText(allow_blank=True, default="")


class DocumentShape(Shape):
    id: UUID
    filename: str
    status: Annotated[str, one_of(Document.Status)]
    """That of the latest upload"""
    error: str
    warning: str
    progress: int
    """In percent"""
    size: int
    revision: int
    """How many times its text has been replaced"""
    updated_at: datetime
    collection: UUID
    tags: list[str]
    searchable: bool
    reembedding: bool
    staff_only: bool
    """Whether only staff may have its file, which holds hidden content or is not yet checked"""
    released: bool
    """Whether staff have let every reader have this file all the same"""
    held: bool
    """Whether it is kept from members until staff confirm it. Its warning says why."""
    verified: bool
    """Whether it is a verified answer"""
    owner: str | None
    """The username of whoever looks after it. Members are not told."""
    review_on: date | None
    expires_on: date | None
    """The first day on which it does not answer"""
    expired: bool
    removed: bool
    """Whether it has left its source. It is then listed only by that status."""
    address: str
    """Where its source shows it, if anywhere"""


class UploadShape(DocumentShape):
    replaced: bool


class PassageShape(Shape):
    position: int
    page: int | None
    heading: str
    text: str


class ReembeddingShape(Shape):
    done: int
    total: int


class ProgressShape(Shape):
    pending: int
    ready: int
    failed: int
    held: int
    reembedding: ReembeddingShape | None


class RetriedShape(Shape):
    documents: int


class TagShape(Shape):
    name: str
    documents: int


Uploaded = tuple[UploadShape, Literal[200, 202]]


@api.route("GET", "documents/")
def list_documents(user: User, query: FilterForm, pager: Pager) -> Page[DocumentShape]:
    """List the documents that you may read."""
    form = query.read()
    found = documents.documents_of(user, form.pop("id"), **form)
    return pager.page(found, "-created_at", partial(_describe, user))


@api.route("POST", "documents/", Role.STAFF, megabytes=MAX_FILE_BYTES >> 20)
def add_document(user: User, body: UploadForm) -> Uploaded:
    """Add a file, or replace that of the same name. 200 if it is unchanged."""
    form = body.read()
    collection_id = form["collection"].pk if form["collection"] else None
    filename = form.get("filename") or form["file"].name
    tags = checked_tags(form.get("tags", ()))
    document, outcome = documents.add_document(
        filename, form["file"], user, collection_id, may_replace=form["replace"] is not False
    )
    if tags:
        add_tags(document, tags)
    return _uploaded(user, document.pk, outcome)


@api.route("GET", _ONE)
def get_document(user: User, document_id: UUID) -> DocumentShape:
    """Read a document's status."""
    return _describe(user, get_object_or_404(documents.documents_of(user), pk=document_id))


@api.route("PATCH", _ONE, Role.STAFF)
def file_document(user: User, document_id: UUID, body: ChangeForm) -> DocumentShape:
    """Move, tag, date or confirm a document, or release its file."""
    document, form = find_document(user, document_id), body.read()
    with transaction.atomic():
        if "tags" in form:
            set_tags(document, form["tags"])
        if form["collection"]:
            documents.move_document(document, form["collection"].pk, user)
        if "released" in form:
            originals.set_released(document, form["released"], user)
        if "held" in form:
            set_held(document, form["held"], user)
        set_life([document_id], user, **{name: form[name] for name in LIFE if name in form})
    return get_document(user, document_id)


@api.route("PATCH", "documents/", Role.STAFF)
def date_documents(user: User, body: BulkForm) -> None:
    """Set the owner, review date or expiry of several documents."""
    form = body.read()
    set_life(form.pop("ids"), user, **form)


@api.route("POST", _ONE + "replace/", Role.STAFF, megabytes=MAX_FILE_BYTES >> 20)
def replace_document(user: User, document_id: UUID, body: FileForm) -> Uploaded:
    """Replace a document's file. 200 if it is unchanged."""
    document, form = find_document(user, document_id), body.read()
    filename = form.get("filename") or form["file"].name
    outcome = documents.replace_document(document, filename, form["file"], user)
    return _uploaded(user, document_id, outcome)


@api.route("POST", _ONE + "retry/", Role.STAFF)
def retry_document(user: User, document_id: UUID) -> Accepted[DocumentShape]:
    """Read a failed document again."""
    with transaction.atomic():  # or a quick worker could have failed it again before the reply
        documents.retry_document(find_document(user, document_id), user)
        return get_document(user, document_id), 202


@api.route("POST", "documents/retry/", Role.STAFF)
def retry_documents(user: User) -> Accepted[RetriedShape]:
    """Read every failed document again."""
    return RetriedShape(documents=documents.retry_failed(user)), 202


@api.route("GET", _ONE + "passages/")
def list_passages(user: User, document_id: UUID, pager: Pager) -> Page[PassageShape]:
    """List the passages of the version that serves."""
    live = documents.live_passages(find_document(user, document_id))
    note_sightings(user, [document_id], Sighting.How.PASSAGES)
    return pager.page(live, "position", PassageShape.of)


@api.route("GET", _ONE + "file/")
def download_document(
    user: User, document_id: UUID
) -> Annotated[StreamingHttpResponse, "application/pdf", "application/octet-stream"]:
    """Download the file whose text serves."""
    document = find_document(user, document_id)
    release_connection()
    file = originals.open_original(user, document)
    name = PurePosixPath(document.offered_name).name
    # Only a PDF is shown. Anything else could be a page, which would run as this site.
    is_pdf = name.lower().endswith(".pdf") and file.read(len(_PDF)) == _PDF
    file.seek(0)
    kind = "application/pdf" if is_pdf else "application/octet-stream"
    response = StreamingHttpResponse(_chunks(file), content_type=kind)
    response["Content-Disposition"] = content_disposition_header(not is_pdf, name) or ""
    response["Content-Length"] = file.size
    return response


@api.route("GET", "documents/progress/", Role.STAFF)
def get_progress(user: User) -> ProgressShape:
    """Count the documents by status."""
    return ProgressShape(**documents.overall_progress(user))


@api.route("GET", "tags/")
def list_tags(user: User) -> Page[TagShape]:
    """List the tags."""
    counts = tag_counts(user).items()
    return Page(results=[TagShape(name=name, documents=n) for name, n in counts], next=None)


def find_document(user: User, document_id: UUID) -> Document:
    return get_object_or_404(Document.objects.visible_to(user), pk=document_id)


def _uploaded(user: User, document_id: UUID, outcome: Outcome) -> Uploaded:
    shape = UploadShape.of(get_document(user, document_id), replaced=outcome == Outcome.REPLACED)
    return shape, 200 if outcome == Outcome.UNCHANGED else 202


def _describe(user: User, document: Any) -> DocumentShape:
    """Load the document with `documents_of`."""
    return DocumentShape.of(
        document,
        collection=document.collection_id,
        tags=[tag.name for tag in document.tags.all()],
        searchable=document.live_embedder is not None,
        reembedding=document.live_embedder not in (None, embedder().id),
        staff_only=originals.is_for_staff(document),
        released=document.is_released,
        verified=hasattr(document, "verified"),
        owner=document.owner.username if document.owner and user.is_staff else None,
        # It names what is hidden.
        warning=warning_about(document) if originals.may_open(user, document) else "",
    )


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django's own file response would hold the whole file in memory."""
    with file:
        while chunk := await sync_to_async(file.read, thread_sensitive=False)(_CHUNK_BYTES):
            yield chunk
