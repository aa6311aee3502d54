"""The models that the settings name, each loaded once in a process, on first use."""

import threading
from functools import cache, lru_cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.embedder import Embedder
from ragchat.inference.local_embedder import LocalEmbedder
from ragchat.inference.remote_embedder import RemoteEmbedder
from ragchat.inference.reranker import Reranker

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_loading = threading.Lock()
_reranker = cache(Reranker)
_connected: ChatConfig | None = None
_chosen = ENGLISH


def embedder() -> Embedder:
    """It can change between two calls, so label a vector with the model that made it."""
    with _loading:
        return _embedder(embedder_name(), settings.EMBEDDER_BASE_URL, settings.EMBEDDER_API_KEY)


def embedder_name() -> str:
    """The environment's, or else the one that an admin chose. It makes no query."""
    return (settings.EMBEDDER or ENGLISH) if environment_names_embedder() else _chosen


def environment_names_embedder() -> bool:
    return bool(settings.EMBEDDER or settings.EMBEDDER_BASE_URL)


def load_embedder(name: str) -> None:
    """Ahead of its use, and outside the lock, so that searches go on during a download."""
    _embedder(name, "", settings.EMBEDDER_API_KEY)


def use_chosen(name: str) -> None:
    global _chosen
    _chosen = name


def reranker() -> Reranker:
    with _loading:
        return _reranker(settings.RERANKER)


def chat_model() -> ChatModel | None:
    """The environment's, or else the one that an admin connected. It makes no query."""
    config = settings.CHAT or _connected
    return model_of(config) if config else None


def use_connected(config: ChatConfig | None) -> None:
    global _connected
    _connected = config


@cache
def _embedder(name: str, base_url: str, api_key: str) -> Embedder:
    if not base_url:
        return LocalEmbedder(name)
    if not (api_key.isascii() and api_key.isprintable()):
        raise ImproperlyConfigured("RAGCHAT_EMBEDDER_API_KEY holds a character that no key has.")
    return RemoteEmbedder(name, base_url, api_key)


@lru_cache(maxsize=32)
def model_of(config: ChatConfig) -> ChatModel:
    return ChatModel(config)
