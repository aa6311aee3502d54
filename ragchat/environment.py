"""Reads settings from the environment or `.env`, and names the one that is wrong."""

import math
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from ragchat.base.rates import Rate

_env = environ.Env()


def read_dotenv() -> None:
    if Path(".env").is_file():
        # Windows editors put a byte order mark before the first name.
        _env.read_env(".env", parse_comments=True, encoding="utf-8-sig")


def text(name: str, default: str = "") -> str:
    """An empty value counts as unset, because Compose passes unset variables on as empty."""
    return str(_env.ENVIRON.get(name, "")).strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def flag(name: str) -> bool:
    value = text(name, "off").lower()
    if value not in {"on", "true", "yes", "1", "off", "false", "no", "0"}:
        raise ImproperlyConfigured(f"{name} must be on or off, not {value!r}.")
    return value in {"on", "true", "yes", "1"}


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


def rate(name: str, default: str) -> Rate | None:
    value = text(name, default).lower()
    try:
        return None if value == "off" else Rate.parse(value)
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must be off or a rate such as 30/min or 500/day, not {value!r}."
        ) from None
