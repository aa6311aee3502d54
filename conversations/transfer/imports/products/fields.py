"""Looks into JSON whose format nobody documents, so that one odd field never costs a message."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ragchat.base.text import clean_text

Fields = dict[str, Any]
_TIME = TypeAdapter(datetime)


def at(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text_at(value: object, *path: str) -> str:
    found = at(value, *path)
    return clean_text(found) if isinstance(found, str) else ""


def id_at(value: object, *path: str) -> str:
    """As it is spelled there, since ids here follow from it."""
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def list_at(value: object, *path: str) -> list[object]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def objects_at(value: object, *path: str) -> Iterator[Fields]:
    return (each for each in list_at(value, *path) if isinstance(each, dict))


def time_at(value: object, *path: str) -> datetime | None:
    """From ISO 8601, or a count of seconds or of milliseconds."""
    try:
        time = _TIME.validate_python(at(value, *path))
    except ValidationError:
        return None
    if not 1970 < time.year < 3000:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
