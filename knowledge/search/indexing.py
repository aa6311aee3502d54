"""Adds and removes passages, keeping the index and its counts in step with them."""

from collections import Counter
from collections.abc import Sequence
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, QuerySet

from knowledge.models import Edition, IndexState, Passage, Term
from knowledge.search.index import passage_index
from ragchat.base.prepared import change, prepared

_REMOVED_AT_ONCE = 200


def lock_index() -> IndexState:
    """Taken before any document row, so that writers cannot deadlock."""
    return _locked_state()[0]


@prepared
def _locked_state() -> QuerySet[IndexState]:
    return IndexState.objects.select_for_update()


def add_passages(passages: Sequence[Passage]) -> None:
    """The caller holds the index lock, as for `publish` and `discard`."""
    Passage.objects.bulk_create(passages)
    passage_index().added(passages)
    _count(passages, +1)


def publish(edition: Edition) -> None:
    others = Edition.objects.filter(document=edition.document_id).exclude(pk=edition.pk)
    others.update(live=False, document=None)
    change(Edition, edition.pk, live=True, version=_next_version())


def discard(document_id: UUID) -> None:
    """Takes a document out of search at once. `remove_discarded` then removes its passages."""
    Edition.objects.filter(document=document_id).update(live=False, document=None)
    _next_version()


def remove_discarded() -> None:
    discarded = Edition.objects.filter(document=None)
    while discarded.exists():
        with transaction.atomic():
            lock_index()
            rest = Passage.objects.filter(edition__in=discarded).only("terms")
            if batch := list(rest[:_REMOVED_AT_ONCE]):
                passage_index().removing(batch)
                Passage.objects.filter(pk__in=[passage.pk for passage in batch]).delete()
                _count(batch, -1)
            else:
                discarded.delete()


def _next_version() -> int:
    state = lock_index()
    change(IndexState, state.pk, version=state.version + 1)
    return state.version + 1


def _count(passages: Sequence[Passage], sign: int) -> None:
    terms = [passage.terms.split() for passage in passages]
    holders = list(Counter(term for each in terms for term in set(each)).items())
    with connection.cursor() as cursor:
        for start in range(0, len(holders), 400):
            some = holders[start : start + 400]
            cursor.execute(
                f"""INSERT INTO knowledge_term (text, passages)
                    VALUES {", ".join(["(%s, %s)"] * len(some))} ON CONFLICT (text)
                    DO UPDATE SET passages = knowledge_term.passages + excluded.passages""",
                [value for term, count in some for value in (term, sign * count)],
            )
            if sign < 0:
                Term.objects.filter(pk__in=[term for term, _ in some], passages=0).delete()
    IndexState.objects.update(
        passages=F("passages") + sign * len(passages),
        terms=F("terms") + sign * sum(map(len, terms)),
    )
