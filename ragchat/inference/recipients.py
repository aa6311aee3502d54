"""The servers outside ragchat that a person's memories can reach without their being asked."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from ragchat.inference.configured import chat_model


class Recipient(NamedTuple):
    host: str
    purpose: str


_others: tuple[Recipient, ...] = ()


def recipients() -> list[Recipient]:
    """It makes no query."""
    model = chat_model()
    return sorted({*_models_at(model.config.base_url if model else ""), *_others})


def recipient_hosts() -> set[str]:
    return {each.host for each in recipients()}


def named_in_settings() -> list[Recipient]:
    return _models_at(settings.CHAT.base_url if settings.CHAT else "")


def use_other_recipients(others: Iterable[Recipient]) -> None:
    """Those that this process cannot tell from its own models."""
    global _others
    _others = tuple(others)


def host_of(url: str) -> str:
    """With its port, as another port is another server, and without any password."""
    parts = urlsplit(url)
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return parts.netloc.rpartition("@")[2].lower().removesuffix(usual_port)


def _models_at(chat_url: str) -> list[Recipient]:
    urls = {"chat model": chat_url, "embedder": settings.EMBEDDER_BASE_URL}
    return [Recipient(host_of(url), purpose) for purpose, url in urls.items() if url]
