from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme


def public_link(request: HttpRequest, path: str) -> str:
    """An address that is used outside this browser. `path` already has any prefix."""
    origin: str = settings.PUBLIC_ORIGIN
    return origin + path if origin else request.build_absolute_uri(path)


def own_page(target: str) -> str:
    """Where to go after signing in: `target` if it is on this site, or else the chat."""
    home = reverse("chat")
    is_ours = target.startswith(home) and url_has_allowed_host_and_scheme(target, None)
    return target if is_ours else home
