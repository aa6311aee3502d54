"""Which documents need looking at. The counts point to no person."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from conversations.models import Report, Source
from knowledge.models import Document

SOON = timedelta(days=30)


class View(NamedTuple):
    label: str
    choose: Callable[[QuerySet[Any]], QuerySet[Any]]
    when_empty: str


def _due(documents: QuerySet[Any]) -> QuerySet[Any]:
    soon = timezone.localdate() + SOON
    first = Least(Coalesce("review_on", "expires_on"), Coalesce("expires_on", "review_on"))
    return documents.filter(Q(review_on__lte=soon) | Q(expires_on__lte=soon)).order_by(first, "pk")


VIEWS = {
    "due": View("Due", _due, f"Nothing is due for review, or expires, within {SOON.days} days."),
    "cited": View(
        "Most cited",
        lambda documents: documents.filter(cited__gt=0).order_by("-cited", "pk"),
        "No answer cites a document yet.",
    ),
    "uncited": View("Never cited", lambda all_: all_.filter(cited=0), "Every document is cited."),
    "reported": View(
        "Most reported",
        lambda documents: documents.filter(reported__gt=0).order_by("-reported", "pk"),
        "No report names a document.",
    ),
    "all": View("All", lambda documents: documents, "No documents match."),
}


def counted(documents: QuerySet[Document]) -> QuerySet[Any]:
    """Each with the stored answers that have `cited` it, and how often it was `reported`."""
    return documents.order_by("filename", "pk").annotate(
        cited=_count(Source.objects.filter(cited=True), "answer"),
        reported=_count(Report.objects.all(), "pk"),
    )


def _count(rows: QuerySet[Any], column: str) -> Coalesce:
    its = rows.filter(document=OuterRef("pk")).order_by().values("document")
    return Coalesce(
        Subquery(its.annotate(n=Count(column, distinct=True)).values("n")),
        0,
        output_field=IntegerField(),
    )
