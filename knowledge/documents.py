"""Adding, replacing, retrying and removing documents."""

import hashlib
import unicodedata
import uuid
from functools import partial
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from knowledge.models import DEFAULT_COLLECTION_ID, Document
from knowledge.parsers import MAX_FILE_BYTES, check_supported
from knowledge.parsers.types import Unreadable
from knowledge.search.index import passage_index
from knowledge.search.indexing import discard, lock_index, remove_discarded
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Refusal, TooLarge
from ragchat.base.jobs import send_on_commit
from ragchat.base.text import clean_line

MAX_FILENAME_LENGTH = 500
WORK_ON_DOCUMENTS = "knowledge.tasks.work_on_documents"


def add_document(
    filename: str,
    content: "File[bytes]",
    actor: User | None,
    collection_id: uuid.UUID = DEFAULT_COLLECTION_ID,
) -> tuple[Document, bool]:
    """Returns the document and whether it changed. New bytes under an old name replace the old."""
    filename = _checked_name(filename, content.size)
    sha256 = _sha256(content)
    namesake = Document.objects.filter(collection=collection_id, filename=filename)
    if same := namesake.filter(sha256=sha256).first():
        return same, False
    stored = default_storage.save(uuid.uuid4().hex, content)
    upload = {"file": stored, "size": content.size, "sha256": sha256}
    try:
        with transaction.atomic():
            lock_index()
            old = namesake.first()
            document, _ = Document.objects.update_or_create(
                collection_id=collection_id, filename=filename, defaults=upload | fresh_start()
            )
            action = "document.replaced" if old else "document.added"
            record(action, actor.pk if actor else None, document.pk)
    except Exception:
        default_storage.delete(stored)
        raise
    send_on_commit(WORK_ON_DOCUMENTS)
    if old:
        transaction.on_commit(partial(default_storage.delete, old.file))
    return document, True


@transaction.atomic
def retry_document(document: Document, actor: User | None) -> None:
    failed = Document.objects.filter(pk=document.pk, status=Document.Status.FAILED)
    if not failed.update(**fresh_start()):
        raise Conflict("Only a document that failed can be tried again.")
    document.refresh_from_db()
    record("document.retried", actor.pk if actor else None, document.pk)
    send_on_commit(WORK_ON_DOCUMENTS)


def remove_document(document: Document) -> None:
    """The part of erasure that belongs here. The caller holds the index lock."""
    file = Document.objects.values_list("file", flat=True).get(pk=document.pk)
    discard(document.pk)
    Document.objects.filter(pk=document.pk).delete()
    transaction.on_commit(partial(default_storage.delete, file))
    transaction.on_commit(remove_discarded)
    transaction.on_commit(passage_index().scrub)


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


def _checked_name(filename: str, size: int) -> str:
    filename = unicodedata.normalize("NFC", clean_line(filename))  # macOS sends accents apart
    if len(filename) > MAX_FILENAME_LENGTH:
        raise Refusal(f"The file's name is over {MAX_FILENAME_LENGTH} characters. Shorten it.")
    try:
        check_supported(filename, size)
    except Unreadable as cause:
        raise (TooLarge if size > MAX_FILE_BYTES else Refusal)(str(cause)) from None
    return filename


def _sha256(content: "File[bytes]") -> str:
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    return digest.hexdigest()
