"""Whether a browser's request comes from one of this site's own pages."""

from collections.abc import Mapping

from django.conf import settings
from django.http.request import split_domain_port, validate_host


def is_own_origin(headers: Mapping[str, str]) -> bool:
    origin, host = headers.get("origin", "").lower(), headers.get("host", "").lower()
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    is_allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return is_allowed and origin in (f"http://{host}", f"https://{host}")
