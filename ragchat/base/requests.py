"""An id for each request, which follows its work into tasks and threads, and into the log."""

import logging
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import add_never_cache_headers

HEADER = "X-Request-ID"
# A proxy's id is kept only if it cannot be words, since it goes into the log.
_PLAIN_ID = re.compile(r"[0-9a-fA-F-]{16,64}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

request_id: ContextVar[str] = ContextVar("request_id", default="")
_activity = logging.getLogger("ragchat.activity")
Handler = Callable[[HttpRequest], HttpResponseBase]


@contextmanager
def working_for(request: str) -> Iterator[None]:
    token = request_id.set(request)
    try:
        yield
    finally:
        request_id.reset(token)


def bare_context() -> Context:
    """Holds only the request's id. A question on a socket has none yet, and gets its own."""
    context = Context()
    context.run(request_id.set, request_id.get() or _new_id())
    return context


def log_activity(event: str, **fields: object) -> None:
    """The fields are ids, numbers and codes, never words."""
    _activity.info(event, extra={"fields": fields})


def route_of(request: object) -> str | None:
    match = getattr(request, "resolver_match", None)
    return f"/{match.route}" if match else None


def identify(get_response: Handler) -> Handler:
    """Middleware. It logs the route and not the address, which may hold a search or a secret."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        given, started = request.headers.get(HEADER, ""), time.perf_counter()
        with working_for(given if _PLAIN_ID.fullmatch(given) else _new_id()):
            response = get_response(request)
            response[HEADER] = request_id.get()
            log_activity(
                "request",
                method=request.method if request.method in _METHODS else "other",
                route=route_of(request),
                status=response.status_code,
                milliseconds=round((time.perf_counter() - started) * 1000, 1),
            )
        return response

    return respond


def _new_id() -> str:
    return secrets.token_hex(16)


def never_store(get_response: Handler) -> Handler:
    """Middleware: a browser's or a proxy's cache is a copy that erasure cannot reach."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return respond
