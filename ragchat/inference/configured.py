"""The models that the settings name, each loaded once in a process, on first use."""

import threading
from functools import cache

from django.conf import settings

from ragchat.inference.chat import ChatConfig, ChatModel
from ragchat.inference.embedder import Embedder
from ragchat.inference.reranker import Reranker

_loading = threading.Lock()
_embedder = cache(Embedder)
_reranker = cache(Reranker)


def embedder() -> Embedder:
    with _loading:
        return _embedder(settings.EMBEDDER)


def reranker() -> Reranker:
    with _loading:
        return _reranker(settings.RERANKER)


def chat_model() -> ChatModel | None:
    return _chat_model(settings.CHAT) if settings.CHAT else None


@cache
def _chat_model(config: ChatConfig) -> ChatModel:
    return ChatModel(config)
