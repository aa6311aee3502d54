"""Makes a pending document searchable: claim, parse, split, embed, publish."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from knowledge.documents import fresh_start
from knowledge.models import Document, Edition, Passage
from knowledge.parsers.isolation import parse_isolated
from knowledge.parsers.types import Parsed, Section, Unreadable
from knowledge.search.indexing import add_passages, lock_index, publish, remove_discarded
from knowledge.search.terms import terms_of
from knowledge.splitting import split_sections
from ragchat.base.jobs import stopping
from ragchat.base.leases import new_lease, renewing
from ragchat.base.threads import release_connection
from ragchat.inference.configured import embedder

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
PASSAGE_TOKENS = 220
_LABEL_CHARACTERS = 200
_BATCH = 32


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
    tokens = min(PASSAGE_TOKENS, model.max_tokens * 7 // 8)
    sections = list(split_sections(parsed.sections, model.count_tokens, tokens))
    for start in range(0, len(sections), _BATCH):
        passages = _passages(document, edition, sections[start : start + _BATCH], start)
        with _still_claimed(document):
            edition.save()
            add_passages(passages)
            done = start + len(passages)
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


def _passages(
    document: Document, edition: Edition, sections: Sequence[Section], start: int
) -> list[Passage]:
    name = PurePosixPath(document.filename).stem
    labelled = [_labelled(edition.title, section) for section in sections]
    vectors = embedder().embed_passages(labelled)
    return [
        Passage(
            edition=edition,
            position=start + i,
            page=section.page,
            heading=section.heading,
            text=section.text,
            terms=" ".join(terms_of(f"{name}\n{labelled[i]}")),
            vector=vectors[i],
            embedder=edition.embedder,
        )
        for i, section in enumerate(sections)
    ]


def _labelled(title: str, section: Section) -> str:
    """A passage often names its subject only in the headings above it."""
    label = section.heading if title in section.heading else f"{title} > {section.heading}"
    return f"{label.strip(' >')[-_LABEL_CHARACTERS:]}\n{section.text}".strip()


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
