"""Adding, replacing, moving, retrying and removing documents."""

import hashlib
import unicodedata
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from knowledge.ingestion.files import discard_files, storing
from knowledge.ingestion.uploads import INGEST_UPLOADS
from knowledge.library.collections import lock_collection
from knowledge.library.namesakes import find_namesake, name_for
from knowledge.models import DEFAULT_COLLECTION_ID, Document, Edition, Passage
from knowledge.parsers import MAX_FILE_BYTES, check_supported
from knowledge.parsers.types import Unreadable
from knowledge.search.index import passage_index
from knowledge.search.indexing import discard, lock_index, remove_discarded
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound, Refusal, TooLarge
from ragchat.base.jobs import send_on_commit
from ragchat.base.text import clean_line
from ragchat.inference.configured import embedder

MAX_FILENAME_LENGTH = 500


class Outcome(StrEnum):
    ADDED = "added"
    REPLACED = "replaced"
    UNCHANGED = "unchanged"


class WouldReplace(Conflict):
    code = "would_replace"


def documents_of(
    user: User,
    ids: Sequence[uuid.UUID] = (),
    name: str = "",
    status: str = "",
    collection: uuid.UUID | None = None,
    tag: str = "",
) -> QuerySet[Any]:
    """Those that meet every filter given, each with its `live_embedder`."""
    lookups = {
        "pk__in": ids,
        "filename__icontains": unicodedata.normalize("NFC", name),
        "status": status if status in Document.Status.values else "",
        "held": status == "held",
        "collection": collection,
    }
    given = {lookup: value for lookup, value in lookups.items() if value}
    documents = Document.objects.visible_to(user)
    if status == "removed":
        documents = Document.objects.filter(removed=True) if user.is_staff else documents.none()
    documents = documents.filter(**given)
    if tag:
        documents = documents.tagged([tag])
    live = Edition.objects.filter(document=OuterRef("pk"), live=True).values("embedder")
    return (
        documents.annotate(live_embedder=Subquery(live))
        .select_related("owner", "verified")
        .prefetch_related("tags")
    )


def live_passages(document: Document | uuid.UUID) -> QuerySet[Passage]:
    live = Passage.objects.filter(edition__document=document, edition__live=True)
    return live.only("position", "page", "heading", "text").order_by("position")


def add_document(
    filename: str,
    content: "File[bytes]",
    actor: User | None,
    collection_id: uuid.UUID | None = None,
    may_replace: bool = True,
) -> tuple[Document, Outcome]:
    """New bytes under a known name replace the old, in whichever collection that document is."""
    filename = checked_name(filename, content.size)
    sha256 = sha256_of(content)

    def namesake() -> Document | None:
        found = find_namesake(filename, sha256, collection_id)
        if found and found.sha256 not in (sha256, "") and not may_replace:
            raise WouldReplace(f"“{found.filename}” in {found.collection.name} would be replaced.")
        return found

    if (same := namesake()) and same.sha256 == sha256:
        rename(same, name_for(same, filename))
        return same, Outcome.UNCHANGED
    with stored_upload(content, sha256) as upload:
        collection = lock_collection(collection_id or DEFAULT_COLLECTION_ID)
        if (document := namesake()) is None:
            document = Document.objects.create(
                collection=collection, filename=filename, owner=actor, **upload
            )
            record("document.added", actor.pk if actor else None, document.pk)
            return document, Outcome.ADDED
        rename(document, name_for(document, filename))
        if document.sha256 == sha256:  # another upload of it has overtaken this one
            discard_files(document.pk, upload["file"])
            return document, Outcome.UNCHANGED
        new_version(document, upload, actor)
    return document, Outcome.REPLACED


def replace_document(
    document: Document, filename: str, content: "File[bytes]", actor: User | None
) -> Outcome:
    """It takes the new name at once, since that picks the parser."""
    if hasattr(document, "verified"):
        raise Conflict("A verified answer is not replaced by a file. Change its words.")
    filename = checked_name(filename, content.size)
    sha256 = sha256_of(content)
    if (filename, sha256) == (document.filename, document.sha256):
        return Outcome.UNCHANGED
    with stored_upload(content, sha256) as upload:
        document = lock_document(document)
        if filename != document.filename:
            rename(document, filename)
            upload["short_name"] = ""
        new_version(document, upload, actor)
    return Outcome.REPLACED


@transaction.atomic
def move_document(document: Document, collection_id: uuid.UUID, actor: User) -> None:
    lock_collection(collection_id)
    old = lock_document(document)
    if old.collection_id != collection_id:
        _refuse_namesake(document, collection_id, old.filename)
        left = sorted({*old.moved_from, str(old.collection_id)})
        Document.objects.filter(pk=document.pk).update(collection=collection_id, moved_from=left)
        places = {"source": str(old.collection_id), "target": str(collection_id)}
        record("document.moved", actor.pk, document.pk, **places)
        note(Document, document.pk)


@transaction.atomic
def retry_document(document: Document, actor: User | None) -> None:
    failed = Document.objects.filter(pk=document.pk, status=Document.Status.FAILED)
    if not failed.update(**fresh_start()):
        raise Conflict("Only a document that failed can be tried again.")
    document.refresh_from_db()
    record("document.retried", actor.pk if actor else None, document.pk)
    send_on_commit(INGEST_UPLOADS)


@transaction.atomic
def retry_failed(actor: User) -> int:
    count = Document.objects.filter(status=Document.Status.FAILED).update(**fresh_start())
    record("documents.retried", actor.pk, None, documents=count)
    send_on_commit(INGEST_UPLOADS)
    return count


@transaction.atomic
def withdraw_document(document: Document) -> None:
    """For one that has left its source. The answers from it stay, and are out of date."""
    document = lock_document(document)
    emptied = dict.fromkeys(("file", "original", "sha256", "warning", "address"), "")
    Document.objects.filter(pk=document.pk).update(
        **fresh_start() | emptied | {"status": Document.Status.READY},
        removed=True,
        size=0,
        revision=document.revision + 1,
    )
    discard(document.pk)
    discard_files(document.pk, document.file, document.original)
    record("document.removed", None, document.pk)
    note(Document, document.pk)


def scrub_index() -> None:
    """Takes the last of the words of withdrawn and deleted documents out of the store."""
    remove_discarded()
    passage_index().scrub()


def remove_document(document: Document) -> None:
    """The part of erasure that belongs here. The caller holds the index lock."""
    files = Document.objects.values_list("file", "original").get(pk=document.pk)
    discard(document.pk)
    Document.objects.filter(pk=document.pk).delete()
    discard_files(document.pk, *files)
    transaction.on_commit(scrub_index)


def lock_document(document: Document) -> Document:
    """Takes the index lock, and returns the document as it is now."""
    lock_index()
    current = Document.objects.filter(pk=document.pk).first()
    if current is None:
        raise NotFound("This document was deleted.")
    return current


def fresh_start() -> dict[str, Any]:
    """Clearing the claim also tells a worker on an earlier upload to give up."""
    return {
        "status": Document.Status.PENDING,
        "error": "",
        "progress": 0,
        "attempts": 0,
        "claim": None,
        "lease_until": None,
        "updated_at": timezone.now(),
    }


@contextmanager
def stored_upload(content: "File[bytes]", sha256: str = "") -> Iterator[dict[str, Any]]:
    """Gives a new upload's fields inside a transaction, and keeps the file only if that commits."""
    size, sha256 = content.size, sha256 or sha256_of(content)  # a backend may close the file
    with storing(content) as name:
        yield {"file": name, "size": size, "sha256": sha256} | fresh_start()
    send_on_commit(INGEST_UPLOADS)


def new_version(document: Document, upload: dict[str, Any], actor: User | None) -> None:
    """The file that serves stays until the new one has been read."""
    Document.objects.filter(pk=document.pk).update(**upload, removed=False)
    if document.file != document.original:
        discard_files(document.pk, document.file)
    document.refresh_from_db()
    record("document.replaced", actor.pk if actor else None, document.pk)
    note(Document, document.pk)


def rename(document: Document, filename: str) -> None:
    if filename != document.filename:
        with transaction.atomic():
            _refuse_namesake(document, lock_document(document).collection_id, filename)
            Document.objects.filter(pk=document.pk).update(filename=filename)
        document.filename = filename


def _refuse_namesake(document: Document, collection_id: uuid.UUID, filename: str) -> None:
    namesakes = Document.objects.filter(collection=collection_id, filename=filename)
    if namesakes.exclude(pk=document.pk).exists():
        raise Conflict("Another document in that collection has the same name.")


def checked_name(filename: str, size: int) -> str:
    filename = unicodedata.normalize("NFC", clean_line(filename))  # macOS sends accents apart
    if len(filename) > MAX_FILENAME_LENGTH:
        raise Refusal(f"The file's name is over {MAX_FILENAME_LENGTH} characters. Shorten it.")
    try:
        check_supported(filename, size)
    except Unreadable as cause:
        raise (TooLarge if size > MAX_FILE_BYTES else Refusal)(str(cause)) from None
    return filename


def sha256_of(content: "File[bytes]") -> str:
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def overall_progress(user: User) -> dict[str, Any]:
    documents = Document.objects.visible_to(user)
    counts = dict(documents.values_list("status").annotate(Count("pk")))
    # One that failed is not waiting for anything, and would hold the line short of its end.
    serving = Edition.objects.filter(
        live=True, document__in=documents.exclude(status=Document.Status.FAILED)
    )
    editions = serving.aggregate(
        done=Count("pk", filter=Q(embedder=embedder().id)), total=Count("pk")
    )
    return {status: counts.get(status, 0) for status in Document.Status.values} | {
        "held": documents.filter(held=True).count(),
        "reembedding": editions if editions["done"] < editions["total"] else None,
    }
