from django.core.cache import cache
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from redis import RedisError

from knowledge.models import IndexState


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
