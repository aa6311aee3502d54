from django.core.cache import cache
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from redis import RedisError

from conversations.operations.pulses import health
from knowledge.models import IndexState

_NO_DATABASE, _NO_REDIS = "The database cannot be reached.", "Redis cannot be reached."


def healthz(request: HttpRequest) -> JsonResponse:
    """For a balancer. The models are loaded before the server listens."""
    try:
        IndexState.objects.exists()
    except DatabaseError:
        return JsonResponse({"detail": _NO_DATABASE}, status=503)
    if not _reaches_redis():
        # Still 200: questions are answered, so a balancer must not take every server out.
        return JsonResponse({"status": "degraded", "detail": _NO_REDIS})
    return JsonResponse({"status": "ok"})


def deep(request: HttpRequest) -> JsonResponse:
    """For a monitor: whether the whole site works."""
    try:
        problems = health().problems
    except DatabaseError:
        problems = [_NO_DATABASE]
    if problems := problems + [_NO_REDIS] * (not _reaches_redis()):
        return JsonResponse({"status": "failing", "detail": " ".join(problems)}, status=503)
    return JsonResponse({"status": "ok"})


def _reaches_redis() -> bool:
    try:
        cache.set("healthz", 1, 1)  # a write, which a replica refuses
    except RedisError:
        return False
    return True
