from django.core.cache import cache
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from redis import RedisError
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from conversations.memory.models import Learning, MemoryJob
from conversations.models import Attachment, Import, Job
from knowledge.models import Document, Edition, IndexState
from knowledge.reembedding import stale_editions
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role


def healthz(request: HttpRequest) -> JsonResponse:
    """The models are loaded before the server listens, which leaves the database and Redis."""
    try:
        IndexState.objects.exists()
        cache.get("healthz")
    except DatabaseError:
        return JsonResponse({"detail": "The database cannot be reached."}, status=503)
    except RedisError:
        # Still 200: questions are answered, so a balancer must not take every server out.
        return JsonResponse({"status": "degraded", "detail": "Redis cannot be reached."})
    return JsonResponse({"status": "ok"})


@api_view(["GET"])
def status(request: Request) -> Response:
    caller(request, Role.ADMIN)
    to_index = Document.objects.filter(status=Document.Status.PENDING).count()
    to_remove = Edition.objects.filter(document=None).count()
    background = stale_editions().count() + MemoryJob.objects.count()
    for kind in (Attachment, Import):
        background += kind.objects.filter(status=Job.Status.PENDING).count()
    return Response(
        {
            "pending_jobs": to_index + to_remove + background,
            "failed_extractions": Learning.objects.filter(state="model_failed").count(),
        }
    )
