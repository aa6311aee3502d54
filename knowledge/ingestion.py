"""Makes a pending document searchable: claim, parse, split, embed, publish."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from knowledge.documents import fresh_start
from knowledge.models import Document, Edition
from knowledge.parsers.isolation import parse_isolated
from knowledge.parsers.types import Parsed, Unreadable
from knowledge.passages import passage_batches, split_to_fit
from knowledge.search.indexing import add_passages, lock_index, publish, remove_discarded
from ragchat.base.jobs import stopping
from ragchat.base.leases import new_lease, renewing
from ragchat.base.threads import release_connection
from ragchat.inference.configured import embedder

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


class _Abandoned(Exception):
    """The process is ending, or the document was replaced, deleted or claimed by another."""


def due_documents() -> QuerySet[Document]:
    unclaimed = Q(lease_until=None) | Q(lease_until__lt=timezone.now())
    return Document.objects.filter(unclaimed, status=Document.Status.PENDING)


def ingest_next(among: QuerySet[Document]) -> bool:
    """Works on the document that has waited longest. False if none is left to claim."""
    document = None if stopping.is_set() else _claim(among)
    if document is None:
        return False
    try:
        with renewing(lambda: _claimed(document).update(lease_until=new_lease())):
            _ingest(document)
    except _Abandoned:
        _end(document, attempts=document.attempts - 1)
    except Unreadable as cause:
        _end(document, status=Document.Status.FAILED, error=str(cause))
    except Exception:
        # It may pass, like a full disk. The lease runs out, and the sweep tries again.
        logger.exception("Document %s could not be indexed.", document.pk)
    remove_discarded()
    return True


def reembed_stale_documents() -> None:
    """Queues what another embedder made. Until its turn, such a document is found by its words."""
    stale = Edition.objects.filter(live=True).exclude(embedder=embedder().id)
    Document.objects.filter(status=Document.Status.READY, editions__in=stale).update(
        **fresh_start()
    )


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
    model = embedder()
    edition = Edition(document.claim, document=document, embedder=model.id, title=parsed.title)
    sections = split_to_fit(parsed, model)
    for passages in passage_batches(document.filename, edition, sections, model):
        with _still_claimed(document):
            edition.save()
            add_passages(passages)
            done = passages[-1].position + 1
            _claimed(document).update(progress=100 * done // len(sections))
            if done == len(sections):
                publish(edition)
                _end(document, status=Document.Status.READY, warning=parsed.warning)
        release_connection()


def _parse(document: Document) -> Parsed:
    try:
        with default_storage.open(document.file) as file:
            return parse_isolated(document.filename, file.read())
    except FileNotFoundError:
        raise Unreadable(
            "The stored file is missing. Every process must share the data folder."
        ) from None


def _claimed(document: Document) -> QuerySet[Document]:
    return Document.objects.filter(pk=document.pk, claim=document.claim)


@contextmanager
def _still_claimed(document: Document) -> Iterator[None]:
    with transaction.atomic():
        lock_index()
        if stopping.is_set() or not _claimed(document).exists():
            raise _Abandoned
        yield


@transaction.atomic
def _end(document: Document, **outcome: str | int) -> None:
    lock_index()
    unfinished = Edition.objects.filter(document=document.pk, live=False)
    if _claimed(document).update(claim=None, lease_until=None, **outcome):
        unfinished.update(document=None)
    elif document.claim:
        unfinished.filter(pk=document.claim).update(document=None)
