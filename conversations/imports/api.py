"""The REST routes that say how a person's imports are going."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from conversations.models import Import
from ragchat.accounts.authentication import caller
from ragchat.base.api import list_response


@api_view(["GET"])
def list_imports(request: Request) -> Response:
    return list_response(request, caller(request).imports.all(), "-created_at", describe_import)


@api_view(["GET"])
def show_import(request: Request, import_id: UUID) -> Response:
    return Response(describe_import(get_object_or_404(caller(request).imports, pk=import_id)))


def describe_import(job: Import) -> dict[str, Any]:
    def counts(how: str, *kinds: str) -> dict[str, int]:
        return {kind: job.counts.get(f"{how}.{kind}", 0) for kind in kinds}

    return {
        "id": str(job.pk),
        "status": job.status,
        "progress": job.progress,
        "added": counts("added", "conversations", "turns"),
        "already_here": counts("here", "conversations", "turns"),
        "skipped": counts("skipped", "conversations", "turns"),
        "broken": counts("broken", "conversations", "files"),
        "problems": job.problems,
        "error": job.error,
        "created_at": job.created_at.isoformat(),
    }
