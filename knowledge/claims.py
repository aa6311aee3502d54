"""A worker's hold on a document. The claim is also the id of the edition that it is building."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from knowledge.models import Document, Edition
from knowledge.search.indexing import lock_index
from ragchat.base.jobs import stopping
from ragchat.base.leases import new_lease, renewing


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
