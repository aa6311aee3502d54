"""Makes a pending document searchable: claim, parse, split, embed, publish."""

import logging
import uuid

from django.core.files.storage import default_storage
from django.db.models import F, QuerySet

from knowledge.ingestion.editions import (
    Abandoned,
    build_edition,
    claimed,
    give_up,
    keeping_claim,
    unclaimed,
)
from knowledge.models import Document
from knowledge.parsers.isolation import parse_isolated
from knowledge.parsers.types import Parsed, Unreadable
from knowledge.search.indexing import remove_discarded
from ragchat.base.errors import is_disk_full
from ragchat.base.jobs import new_lease, send_on_commit, stopping
from ragchat.base.threads import release_connection
from ragchat.inference.embedder import EmbedderUnavailable

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
WORK_ON_DOCUMENTS = "knowledge.tasks.work_on_documents"


def due_documents() -> QuerySet[Document]:
    return unclaimed().filter(status=Document.Status.PENDING)


def ingest_next(among: QuerySet[Document]) -> bool:
    """Works on the document that has waited longest. False if none is left to claim."""
    document = None if stopping.is_set() else _claim(among)
    if document is None:
        return False
    try:
        with keeping_claim(document):
            _ingest(document)
    except Abandoned:
        give_up(document, attempts=document.attempts - 1)
    except (Unreadable, EmbedderUnavailable) as cause:
        give_up(document, status=Document.Status.FAILED, error=str(cause))
    except Exception as error:
        # It may pass. The lease runs out, and the sweep tries again.
        logger.exception("Document %s could not be indexed.", document.pk)
        if is_disk_full(error):  # no fault of this document's, however long it lasts
            claimed(document).update(attempts=document.attempts - 1)
    remove_discarded()
    return True


def reembed_stale_documents() -> None:
    """Wakes a worker, so that a change of embedder need not wait for the first sweep."""
    send_on_commit(WORK_ON_DOCUMENTS)


def _claim(among: QuerySet[Document]) -> Document | None:
    while document := among.order_by("updated_at").first():
        claim = uuid.uuid4()
        unchanged = due_documents().filter(
            pk=document.pk, file=document.file, attempts=document.attempts
        )
        if unchanged.update(claim=claim, lease_until=new_lease(), attempts=F("attempts") + 1):
            document.claim = claim
            document.attempts += 1
            return document
    return None


def _ingest(document: Document) -> None:
    if document.attempts > MAX_ATTEMPTS:
        raise Unreadable(
            f"Indexing was interrupted {MAX_ATTEMPTS} times. Check the server's log, then retry."
        )
    release_connection()
    parsed = _parse(document)

    def say_why(cause: str) -> None:
        claimed(document).update(error=f"{cause} Waiting to try again.")

    ready = {"status": Document.Status.READY, "progress": 100, "warning": parsed.warning}
    for percent in build_edition(document, parsed, say_why, error="", **ready):
        claimed(document).update(progress=percent, error="")


def _parse(document: Document) -> Parsed:
    try:
        with default_storage.open(document.file) as file:
            return parse_isolated(document.filename, file.read())
    except FileNotFoundError:
        raise Unreadable(
            "The stored file is missing. Every process must share the data folder or the storage."
        ) from None
