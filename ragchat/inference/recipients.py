"""The servers outside ragchat that a person's memories can reach without their being asked."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from ragchat.inference.providers import DEFAULT_PROVIDER_ID, providers


class Recipient(NamedTuple):
    host: str
    purpose: str


_others: tuple[Recipient, ...] = ()


def recipients() -> list[Recipient]:
    """It makes no query."""
    urls = [p.config.base_url for p in providers().values() if p.config and not p.kept.memory]
    return sorted({*_models_at(urls), *_others})


def recipient_hosts() -> set[str]:
    return {each.host for each in recipients()}


def named_in_settings() -> list[Recipient]:
    chat, is_kept = settings.CHAT, providers()[DEFAULT_PROVIDER_ID].kept.memory
    return _models_at([chat.base_url] if chat and not is_kept else [])


def use_other_recipients(others: Iterable[Recipient]) -> None:
    """Those that this process cannot tell from its own models."""
    global _others
    _others = tuple(others)


def host_of(url: str) -> str:
    """With its port, as another port is another server, and without any password."""
    parts = urlsplit(url)
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return parts.netloc.rpartition("@")[2].lower().removesuffix(usual_port)


def _models_at(chat_urls: Iterable[str]) -> list[Recipient]:
    named = [*((url, "chat model") for url in chat_urls), (settings.EMBEDDER_BASE_URL, "embedder")]
    return [Recipient(host_of(url), purpose) for url, purpose in named if url]
