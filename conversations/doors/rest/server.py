"""The REST routes about the server itself: its background work, and the schema of its API."""

from typing import Annotated, Any

from django.http import HttpRequest, JsonResponse
from django.urls import reverse
from rest_framework.request import Request

from conversations.operations import backlog
from conversations.operations.failures import failed_jobs, retry_all
from conversations.operations.pulses import health
from ragchat.accounts.models import Role, User
from ragchat.accounts.pages.links import public_link
from ragchat.accounts.routes import Section
from ragchat.base.api import Shape

api = Section("Server")


class StatusShape(Shape):
    pending_jobs: int
    """0 when all background work is done"""
    failed_extractions: int
    failed_jobs: dict[str, int]
    """By kind"""
    workers: int
    problems: list[str]
    """A dead schedule, or a worker that is missing or stuck"""


@api.route("GET", "status/", Role.ADMIN)
def get_status() -> StatusShape:
    """Count the background work."""
    failed, found = failed_jobs(), health()
    return StatusShape(
        pending_jobs=backlog.pending_jobs(),
        failed_extractions=failed["fact_extractions"],
        failed_jobs=failed,
        workers=found.workers,
        problems=found.problems,
    )


@api.route("POST", "status/retry/", Role.ADMIN)
def retry_jobs(user: User) -> None:
    """Try the jobs that failed again."""
    retry_all(user)


@api.route(
    "GET", "schema/", role=None
)  # it is the same for everybody, and says nothing of the site
def get_schema(request: Request) -> Annotated[JsonResponse, "application/json"]:
    """Read this schema."""
    return JsonResponse(schema_for(request))


def schema_for(request: HttpRequest) -> dict[str, Any]:
    # Imported on first use, so that it adds nothing to the time that a server takes to start.
    from conversations.doors.rest.openapi import openapi_schema

    site = public_link(request, reverse("chat")).rstrip("/")
    return openapi_schema() | {"servers": [{"url": site}]}
