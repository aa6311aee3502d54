"""How far the work on all the documents has come."""

from typing import Any

from django.db.models import Count, Q

from knowledge.models import Document, Edition
from ragchat.accounts.models import User
from ragchat.inference.configured import embedder


def overall_progress(user: User) -> dict[str, Any]:
    documents = Document.objects.visible_to(user)
    counts = dict(documents.values_list("status").annotate(Count("pk")))
    # One that failed is not waiting for anything, and would hold the line short of its end.
    serving = Edition.objects.filter(
        live=True, document__in=documents.exclude(status=Document.Status.FAILED)
    )
    editions = serving.aggregate(
        done=Count("pk", filter=Q(embedder=embedder().id)), total=Count("pk")
    )
    return {status: counts.get(status, 0) for status in Document.Status.values} | {
        "reembedding": editions if editions["done"] < editions["total"] else None
    }
