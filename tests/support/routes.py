"""Every route, read from the URL conf so that a new one cannot be missed."""

from django.urls import URLResolver, get_resolver


def all_routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        inner = all_routes(pattern.url_patterns) if isinstance(pattern, URLResolver) else [""]
        yield from (str(pattern.pattern) + rest for rest in inner)
