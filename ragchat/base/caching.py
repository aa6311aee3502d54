from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import add_never_cache_headers

Handler = Callable[[HttpRequest], HttpResponseBase]


def never_store(get_response: Handler) -> Handler:
    """Middleware: a browser's or a proxy's cache is a copy that erasure cannot reach."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return respond
