"""Reads settings from the environment or `.env`, and names the one that is wrong."""

import json
import math
import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from ragchat.base.rates import Rate

_env = environ.Env()
names_read: set[str] = set()


def read_dotenv() -> None:
    if Path(".env").is_file():
        # Windows editors put a byte order mark before the first name.
        _env.read_env(".env", parse_comments=True, encoding="utf-8-sig")


def text(name: str, default: str = "") -> str:
    """An empty value counts as unset, because Compose passes unset variables on as empty."""
    names_read.add(name)
    return str(_env.ENVIRON.get(name, "")).strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def phrases(name: str) -> list[str]:
    """Apart by commas only, since a name such as Domain Admins has a space."""
    return [each.strip() for each in text(name).split(",") if each.strip()]


def flag(name: str) -> bool:
    value = text(name, "off").lower()
    if value not in {"on", "true", "yes", "1", "off", "false", "no", "0"}:
        raise ImproperlyConfigured(f"{name} must be on or off, not {value!r}.")
    return value in {"on", "true", "yes", "1"}


def choice(name: str, *choices: str) -> str:
    """The first is the default."""
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be {' or '.join(choices)}, not {value!r}.")
    return value


def number(name: str, default: float, least: float = 1) -> float:
    try:
        value = float(text(name) or default)
    except ValueError:
        value = math.nan
    if not least <= value < math.inf:
        raise ImproperlyConfigured(f"{name} must be a number, {least} or more: {text(name)!r}.")
    return value


def whole_number(name: str, default: int, least: int = 1) -> int:
    return int(number(name, default, least))


def url(name: str, *schemes: str) -> str:
    value = text(name)
    if value and urlsplit(value).scheme not in schemes:
        raise ImproperlyConfigured(f"{name} must be a URL that starts with {schemes[0]}://.")
    return value.rstrip("/")


def site_url(name: str) -> str:
    value = url(name, "https", "http")
    if value and not re.fullmatch(r"\w+://[^/?#@\s]+(/[\w~-][\w.~-]*)*", value, re.ASCII):
        raise ImproperlyConfigured(
            f"{name} must be a host and at most a plain path, such as https://example.org/chat."
        )
    return value


def issuer(name: str) -> str:
    """As it was written, since a final slash is part of an issuer's name."""
    parts = urlsplit(url(name, "https", "http"))
    if parts.scheme == "http" and parts.hostname not in {"localhost", "127.0.0.1", "::1"}:
        raise ImproperlyConfigured(f"{name} must start with https://, unless it is on localhost.")
    return text(name)


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word, strict=False) for word in words(name)]
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must list addresses or networks, such as 127.0.0.1, 10.0.0.0/8."
        ) from None


def folders(name: str) -> list[Path]:
    """Apart by commas alone, since a folder's name may have spaces."""
    listed = [Path(each.strip()) for each in text(name).split(",") if each.strip()]
    if not all(each.is_absolute() for each in listed):
        raise ImproperlyConfigured(f"{name} must list whole paths, such as /srv/share, /mnt/drive.")
    return listed


def options(name: str) -> dict[str, Any]:
    try:
        value = json.loads(text(name, "{}"))
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ImproperlyConfigured(f'{name} must be a JSON object, such as {{"name": "value"}}.')
    return value


def rate(name: str, default: str) -> Rate | None:
    value = text(name, default).lower()
    try:
        return None if value == "off" else Rate.parse(value)
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must be off or a rate such as 30/min or 500/day, not {value!r}."
        ) from None
