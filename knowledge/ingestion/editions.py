"""Builds a claimed document's next edition unseen, a batch at a time, and then makes it live.

A document's `claim` is the id of the edition that is being built.
"""

import logging
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from knowledge.ingestion.describing import date_of, language_of
from knowledge.ingestion.files import discard_files
from knowledge.ingestion.passages import passage_batches, split_to_fit
from knowledge.models import Document, Edition, Passage
from knowledge.parsers import as_text
from knowledge.parsers.types import Parsed, Section
from knowledge.search.indexing import add_passages, lock_index, publish
from ragchat.base.jobs import Abandoned, Claim, stopping
from ragchat.base.prepared import prepared
from ragchat.base.threads import release_connection
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Seconds between tries, about ten minutes in all. Nothing else retries the embedding server.
RETRY_WAITS = (1, 2, 4, 8, *[15] * 40)
_SET_ASIDE = timedelta(minutes=5)


def build_edition(
    claim: Claim[Document], parsed: Parsed, on_wait: Callable[[str], object], **outcome: object
) -> Iterator[int]:
    """Yields the percentage done between batches. The last batch stores `outcome` as well."""
    release_connection()
    document, model, patiently = claim.job, embedder(), partial(_patiently, claim, on_wait)
    patiently(model.connect)
    sections = split_to_fit(parsed, model)
    texts = [section.text for section in sections]
    edition = Edition(
        document.claim,
        document=document,
        embedder=model.id,
        title=parsed.title,
        language=language_of(texts),
        dated=date_of(document.filename, parsed.title, texts),
        length=len(sections),
    )
    served = served_text(document)
    if served and _words(served) not in map(_words, (parsed, Parsed((*sections,), parsed.title))):
        outcome["revision"] = document.revision + 1
        if document.held_late:  # or a clean version would give members their old answers back
            outcome |= {"erased_before": document.revision + 1, "held_late": False}
    for passages in passage_batches(
        document.filename,
        edition,
        sections,
        model,
        lambda texts: patiently(partial(model.embed_passages, texts)),
    ):
        done = passages[-1].position + 1
        with transaction.atomic():
            lock_index()
            if stopping.is_set() or not claim.row.exists():
                raise Abandoned
            if passages[0].position == 0:
                edition.save(force_insert=True)
            add_passages(passages)
            if done == len(sections):
                publish(edition)
                claim.release(claim=None, **outcome)
                if document.original not in ("", outcome.get("original", document.original)):
                    discard_files(document.pk, document.original)
                return
        yield 100 * done // len(sections)
        release_connection()


@transaction.atomic
def give_up(claim: Claim[Document], **outcome: object) -> None:
    """Ends the claim, and discards what was built under it."""
    lock_index()
    unfinished = Edition.objects.filter(document=claim.job.pk, live=False)
    if not claim.release(claim=None, **outcome):
        unfinished = unfinished.filter(pk__in=[claim.job.claim])
    unfinished.update(document=None)


def set_aside(claim: Claim[Document], cause: EmbedderUnavailable) -> None:
    """For work on a document that already serves, so that the others have their turn."""
    logger.warning("Document %s could not be embedded again. %s", claim.job.pk, cause)
    give_up(claim, lease_until=timezone.now() + _SET_ASIDE)


def served_text(document: Document) -> Parsed | None:
    edition = _live_edition.first(document.pk)
    if edition is None:
        return None
    rows = Passage.objects.filter(edition=edition).order_by("position")
    sections = (Section(**row) for row in rows.values("text", "heading", "page"))
    return Parsed(tuple(sections), edition.title)


@prepared
def _live_edition(document_id: UUID) -> QuerySet[Edition]:
    return Edition.objects.filter(document=document_id, live=True)


def _words(parsed: Parsed) -> str:
    """Without spaces, which change with where the passages were cut."""
    return "".join(as_text(parsed).split())


def _patiently(
    claim: Claim[Document], on_wait: Callable[[str], object], call: Callable[[], T]
) -> T:
    for seconds in RETRY_WAITS:
        try:
            return call()
        except EmbedderUnavailable as cause:
            if not cause.may_pass:
                raise
            on_wait(str(cause))
        is_wanted = claim.row.exists()
        release_connection()
        if not is_wanted or stopping.wait(seconds):
            raise Abandoned
    return call()
