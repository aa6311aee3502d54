"""The models that the settings name, each loaded once in a process, on first use."""

import threading
from dataclasses import replace
from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from ragchat.inference.chat import ChatConfig, ChatModel
from ragchat.inference.embedder import Embedder
from ragchat.inference.local_embedder import LocalEmbedder
from ragchat.inference.remote_embedder import RemoteEmbedder
from ragchat.inference.reranker import Reranker

_loading = threading.Lock()
_reranker = cache(Reranker)


def embedder() -> Embedder:
    with _loading:
        return _embedder(settings.EMBEDDER, settings.EMBEDDER_BASE_URL, settings.EMBEDDER_API_KEY)


def reranker() -> Reranker:
    with _loading:
        return _reranker(settings.RERANKER)


def chat_model_named(name: str) -> ChatModel | None:
    """Another model on the same server; with no name, the usual one."""
    usual = chat_model()
    return _chat_model(replace(usual.config, model=name)) if usual and name else usual


def chat_model() -> ChatModel | None:
    return _chat_model(settings.CHAT) if settings.CHAT else None


@cache
def _embedder(name: str, base_url: str, api_key: str) -> Embedder:
    if not base_url:
        return LocalEmbedder(name)
    if not (api_key.isascii() and api_key.isprintable()):
        raise ImproperlyConfigured("RAGCHAT_EMBEDDER_API_KEY holds a character that no key has.")
    return RemoteEmbedder(name, base_url, api_key)


@cache
def _chat_model(config: ChatConfig) -> ChatModel:
    return ChatModel(config)
