"""Errors outside any view: JSON where programs ask, and a page elsewhere."""

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from conversations.doors.completions.errors import ONLY_THESE_ROUTES, error_body
from ragchat.base.errors import Refusal, TooLarge


class ShowRefusals(MiddlewareMixin):
    """For those that a page does not show in its own way."""

    # It is the innermost, so the others then run on the request's thread. Otherwise each of their
    # hooks goes to the event loop and back.
    async_capable = False

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        title = "Not found" if error.status == 404 else "That cannot be done"
        return _error(request, error.status, title, error.detail)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        detail = "This server does not know that host name. Add it to RAGCHAT_ALLOWED_HOSTS."
        return _error(request, 400, "Unknown address", detail)
    return _error(request, 400, "Bad request", "The request was malformed, or too large.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 403, "Not allowed", str(exception) or "Your role does not allow this.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = (
        "The form had expired, or came from another site. Reload the page and try again. "
        "Behind a proxy, RAGCHAT_URL must be the address in the browser."
    )
    return _error(request, 403, "Please try again", detail)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path_info.startswith("/v1/"):
        return _error(request, 404, "Not found", ONLY_THESE_ROUTES)
    return _error(request, 404, "Not found", "There is no such thing here, or it is not yours.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _error(request, 500, "Something went wrong", "The server failed. Try again shortly.")


def too_large(path: str, megabytes: float) -> HttpResponse:
    detail = f"The request is too large; the limit here is {megabytes:g} MB."
    if path.startswith("/api/"):
        return JsonResponse({"detail": detail, "code": TooLarge.code}, status=413)
    return _error_at(path, 413, "Too large", detail)


def _error(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    return _error_at(request.path_info, status, title, detail)


def _error_at(path: str, status: int, title: str, detail: str) -> HttpResponse:
    if path.startswith("/v1/"):
        return JsonResponse(error_body(status, detail), status=status)
    if path.startswith(("/api/", "/mcp")):
        return JsonResponse({"detail": detail}, status=status)
    # Without the request, so that the page needs no database.
    page = render_to_string("error.html", {"title": title, "detail": detail})
    return HttpResponse(page, status=status)
