"""What every REST route shares: the shape of lists and errors, and how input is read."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from django.core.exceptions import RequestDataTooBig, ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import CursorPagination
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ragchat.base.errors import NotFound, RateLimited, Refusal, TooLarge, as_outage
from ragchat.base.text import clean_text

M = TypeVar("M", bound=Model)
PAGE_SIZE = 100


class CleanText(serializers.CharField):
    """Text that is cleaned of what cannot be stored, rather than refused for it."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        text = clean_text(data).strip()
        if not text and not self.allow_blank:
            self.fail("blank")
        return text


def read(form: type[serializers.Serializer[Any]], data: object) -> dict[str, Any]:
    serializer = form(data=data)
    if not serializer.is_valid():
        raise Refusal(" ".join(_problems(serializer.errors)))
    return dict(serializer.validated_data)


def query_flag(request: Request, name: str) -> bool:
    """Refuses a misspelt value: `?preview=ture` must not delete anything."""
    value = request.query_params.get(name, "false").lower()
    if value not in {"true", "1", "false", "0"}:
        raise Refusal(f"{name} must be true or false.")
    return value in {"true", "1"}


def list_response(
    request: Request, rows: QuerySet[M], ordering: str, describe: Callable[[M], dict[str, Any]]
) -> Response:
    paginator = CursorPagination()
    paginator.page_size = PAGE_SIZE
    paginator.ordering = ordering
    try:
        page = paginator.paginate_queryset(rows, request) or []
    except (exceptions.NotFound, ValidationError):
        raise Refusal("The cursor is not valid. Follow `next` as it was given.") from None
    return Response({"results": [describe(row) for row in page], "next": paginator.get_next_link()})


def describe_error(error: Exception, context: dict[str, Any]) -> Response | None:
    # Importing DRF's views reads the settings that name this module.
    from rest_framework.views import exception_handler

    if isinstance(error, Http404):
        error = NotFound("There is no such thing here, or it is not yours.")
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge("The request is too large.")
    elif isinstance(error, RecursionError):
        error = Refusal("The JSON is nested too deeply.")
    error = as_outage(error) or error
    if isinstance(error, Refusal):
        response = Response({"detail": error.detail, "code": error.code}, error.status)
        if isinstance(error, RateLimited):
            response["Retry-After"] = str(error.retry_after)
        return response
    if isinstance(error, exceptions.NotAuthenticated):
        error.detail = exceptions.ErrorDetail("Sign in, or send Authorization: Bearer TOKEN.")
    return exception_handler(error, context)


def _problems(errors: object, field: str = "") -> Iterator[str]:
    if isinstance(errors, dict):
        for name, inner in errors.items():
            path = field if name == "non_field_errors" else f"{field}.{name}".lstrip(".")
            yield from _problems(inner, path)
    elif isinstance(errors, list):
        for inner in errors:
            yield from _problems(inner, field)
    else:
        yield f"{field}: {errors}" if field else str(errors)


class DownloadView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may accept only the file's own type, and errors are JSON all the same."""
        return super().perform_content_negotiation(request, force=True)


class WhateverIsAccepted(DefaultContentNegotiation):
    """Other programs ask for types of their own, such as an event stream, and can read JSON."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
