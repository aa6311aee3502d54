"""A form acts once however often it is sent, and a stale one undoes nobody's change.

Django masks the CSRF token afresh for each page, so the same body twice is the same form twice.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.crypto import salted_hmac
from redis import RedisError

from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Conflict
from ragchat.base.threads import release_connection

CHANGED_MEANWHILE = (
    "This was changed after you opened it, so nothing was saved. Open it again to see the change, "
    "or send this again to replace it."
)
_UNDER_WAY = ""
_UNDER_WAY_SECONDS = 600  # in case the process dies
_DONE_SECONDS = 7 * 86400
_WAIT_SECONDS = 20
_LASTING = "LASTING_ADDRESS"  # templates/base.html reads it


def lasts_at(request: HttpRequest, address: str) -> None:
    """For a form that acts and then shows a page: where a reload or a repeat of it leads."""
    request.META[_LASTING] = address


def once(request: HttpRequest, act: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """A repeat goes where the first went. One that led nowhere did nothing, and may be retried."""
    if request.method != "POST" or "csrfmiddlewaretoken" not in request.POST:
        return act()
    sent = f"{request.user.pk} {request.get_full_path()} {request.POST.urlencode()}"
    key = "form:" + salted_hmac("form", sent, algorithm="sha256").hexdigest()
    with suppress(RedisError):
        if earlier := _claim(key):
            messages.info(request, "That had already been sent, so it was not done again.")
            return HttpResponseRedirect(earlier)
    address = None
    try:
        response = act()
        address = response.get("Location") or request.META.get(_LASTING)
        return response
    finally:
        with suppress(RedisError):
            if address:
                cache.set(key, address, _DONE_SECONDS)
            else:
                cache.delete(key)


def _claim(key: str) -> str | None:
    """Returns where the form led, if it has been sent before."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while not cache.add(key, _UNDER_WAY, _UNDER_WAY_SECONDS):
        if address := cache.get(key):
            return str(address)
        if time.monotonic() > deadline:
            raise Conflict("That has already been sent, and is still being carried out.")
        release_connection()
        time.sleep(0.05)
    return None


def only_changed(request: HttpRequest, values: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out each value that is as the page showed it, which a field `was-NAME` says."""
    return {
        name: value
        for name, value in values.items()
        if request.POST.get(f"was-{name}") != str(value)
    }


def is_stale(request: HttpRequest, subject_id: Any) -> bool:
    """Whether somebody has acted on it since the time in templates/parts/shown_at.html."""
    try:
        shown_at = datetime.fromisoformat(request.POST.get("shown-at", "")).astimezone(UTC)
    except (ValueError, OverflowError):
        return False
    since = AuditEntry.objects.filter(subject_id=subject_id, at__gt=shown_at)
    return since.exclude(actor_id=None).exists()
