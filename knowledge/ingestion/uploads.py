"""Makes a pending document searchable: claim, parse, split, embed, publish."""

import logging
import uuid

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from knowledge.ingestion.editions import build_edition, give_up
from knowledge.ingestion.screening import screened
from knowledge.models import Document, VerifiedAnswer
from knowledge.parsers.isolation import parse_isolated
from knowledge.parsers.progress import Listener
from knowledge.parsers.types import Parsed, Section, Unreadable
from knowledge.search.indexing import remove_discarded
from ragchat.base.errors import is_disk_full
from ragchat.base.jobs import MAX_ATTEMPTS, Abandoned, Claim, claim_next, send_on_commit, uncounted
from ragchat.base.prepared import fetch
from ragchat.base.threads import release_connection
from ragchat.inference.embedder import EmbedderUnavailable

logger = logging.getLogger(__name__)

INGEST_UPLOADS = "knowledge.tasks.ingest_uploads"
WORK_ON_DOCUMENTS = "knowledge.tasks.work_on_documents"

_OCR_PERCENT = 90  # Of the work on a scan. The rest is embedding.


def pending_documents() -> QuerySet[Document]:
    return Document.objects.filter(status=Document.Status.PENDING).order_by("updated_at")


def ingest_next(among: QuerySet[Document]) -> bool:
    """Works on the first of these pending documents. False if none is left to claim."""
    claim = claim_next(among, claim=uuid.uuid4())
    if claim is None:
        return False
    try:
        with claim.renewing():
            _ingest(claim)
    except Abandoned:
        give_up(claim, **uncounted())
    except (Unreadable, EmbedderUnavailable) as cause:
        give_up(claim, status=Document.Status.FAILED, error=str(cause))
    except Exception as error:
        # It may pass. The lease runs out, and the sweep tries again.
        logger.exception("Document %s could not be indexed.", claim.job.pk)
        if is_disk_full(error):
            claim.row.update(**uncounted())
    remove_discarded()
    return True


def let_uploads_pass() -> None:
    while ingest_next(pending_documents()):
        pass


def reembed_stale_documents() -> None:
    """Wakes a worker, so that a change of embedder need not wait for the first sweep."""
    send_on_commit(WORK_ON_DOCUMENTS)


def _ingest(claim: Claim[Document]) -> None:
    if claim.job.attempts > MAX_ATTEMPTS:
        raise Unreadable(
            f"Indexing was interrupted {MAX_ATTEMPTS} times. Check the server's log, then retry."
        )
    recognised = 0

    def show_recognition(share: float) -> None:
        nonlocal recognised
        recognised = int(_OCR_PERCENT * share)
        claim.save(progress=recognised)
        release_connection()

    if verified := fetch(VerifiedAnswer, claim.job.pk):
        parsed = Parsed((Section(verified.answer),), verified.question)
    else:
        parsed = parse_stored(claim.job.file, claim.job.filename, show_recognition)

    def say_why(cause: str) -> None:
        claim.row.update(error=f"{cause} Waiting to try again.")

    ready = {
        "status": Document.Status.READY,
        "progress": 100,
        "error": "",
        "warning": parsed.warning,
        "original": claim.job.file,
        "original_name": claim.job.filename,
        "hides_content": bool(parsed.hidden),
        **screened(parsed),
    }
    for percent in build_edition(claim, parsed, say_why, **ready):
        claim.row.update(progress=recognised + percent * (100 - recognised) // 100, error="")


def parse_stored(name: str, filename: str, on_progress: Listener | None = None) -> Parsed:
    release_connection()
    try:
        with default_storage.open(name) as file:
            return parse_isolated(filename, file.read(), on_progress)
    except FileNotFoundError:
        raise Unreadable(
            "The stored file is missing. Every process must share the data folder or the storage."
        ) from None
