"""Builds a claimed document's next edition unseen, a batch at a time, and then makes it live."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TypeVar

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from knowledge.ingestion.passages import passage_batches, split_to_fit
from knowledge.models import Document, Edition
from knowledge.parsers.types import Parsed
from knowledge.search.indexing import add_passages, lock_index, publish
from ragchat.base.jobs import new_lease, renewing, stopping
from ragchat.base.threads import release_connection
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable

T = TypeVar("T")

# Seconds between tries, about ten minutes in all. Nothing else retries the embedding server.
RETRY_WAITS = (1, 2, 4, 8, *[15] * 40)


def build_edition(
    document: Document, parsed: Parsed, on_wait: Callable[[str], object], **outcome: object
) -> Iterator[int]:
    """Yields the percentage done between batches. The last batch stores `outcome` as well."""
    release_connection()
    model, patiently = embedder(), partial(_patiently, document, on_wait)
    patiently(model.connect)
    edition = Edition(document.claim, document=document, embedder=model.id, title=parsed.title)
    sections = split_to_fit(parsed, model)
    for passages in passage_batches(
        document.filename,
        edition,
        sections,
        model,
        lambda texts: patiently(partial(model.embed_passages, texts)),
    ):
        done = passages[-1].position + 1
        with still_claimed(document):
            if passages[0].position == 0:
                edition.save(force_insert=True)
            add_passages(passages)
            if done == len(sections):
                publish(edition)
                claimed(document).update(claim=None, lease_until=None, **outcome)
                return
        yield 100 * done // len(sections)
        release_connection()


def _patiently(document: Document, on_wait: Callable[[str], object], call: Callable[[], T]) -> T:
    for seconds in RETRY_WAITS:
        try:
            return call()
        except EmbedderUnavailable as cause:
            if not cause.may_pass:
                raise
            on_wait(str(cause))
        is_wanted = claimed(document).exists()
        release_connection()
        if not is_wanted or stopping.wait(seconds):
            raise Abandoned
    return call()


class Abandoned(Exception):
    """The process is ending, or the document was replaced, deleted or claimed by another."""


def unclaimed() -> QuerySet[Document]:
    return Document.objects.filter(Q(lease_until=None) | Q(lease_until__lt=timezone.now()))


def claimed(document: Document) -> QuerySet[Document]:
    return Document.objects.filter(pk=document.pk, claim=document.claim)


def keeping_claim(document: Document) -> AbstractContextManager[None]:
    return renewing(lambda: claimed(document).update(lease_until=new_lease()))


@contextmanager
def still_claimed(document: Document) -> Iterator[None]:
    with transaction.atomic():
        lock_index()
        if stopping.is_set() or not claimed(document).exists():
            raise Abandoned
        yield


@transaction.atomic
def give_up(document: Document, **outcome: object) -> None:
    """Ends the claim, and discards what was built under it."""
    lock_index()
    unfinished = Edition.objects.filter(document=document.pk, live=False)
    if claimed(document).update(**{"claim": None, "lease_until": None, **outcome}):
        unfinished.update(document=None)
    elif document.claim:
        unfinished.filter(pk=document.claim).update(document=None)
