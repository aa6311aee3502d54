"""The chat model that an admin connects: its settings, and keeping a server's key."""

import asyncio
from dataclasses import replace

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.db import transaction

from conversations.assistants.models import ModelProvider
from conversations.operations.models import ModelConnection, Transcriber
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Refusal
from ragchat.base.keys import master_key, unwrap, wrap
from ragchat.base.threads import release_connection
from ragchat.inference.chat import LISTING_SECONDS, ChatModel
from ragchat.inference.chat_config import ChatConfig, ModelInfo

Endpoint = ModelConnection | ModelProvider | Transcriber


class UnreadableKey(Refusal):
    def __init__(self, stored: Endpoint) -> None:
        super().__init__(f"The stored key of the {stored.ROLE} cannot be read. Connect it again.")


def config_for(
    base_url: str, api_key: str, model: str, context_tokens: int | None, model_class: str
) -> ChatConfig:
    options: ChatConfig = settings.CHAT_OPTIONS
    return replace(
        options,
        base_url=base_url,
        api_key=api_key,
        model=model,
        context_tokens=context_tokens or options.context_tokens,
        model_class=model_class or options.model_class,
    )


def config_of(stored: ModelConnection) -> ChatConfig:
    key = key_of(stored)
    return config_for(stored.base_url, key, stored.model, stored.context_tokens, stored.model_class)


def keep_key(stored: Endpoint, api_key: str) -> None:
    stored.wrapped_key = wrap(master_key(), _purpose(stored), api_key.encode()) if api_key else b""


def key_of(stored: Endpoint) -> str:
    if not stored.wrapped_key:
        return ""
    try:
        return unwrap(master_key(), _purpose(stored), bytes(stored.wrapped_key)).decode()
    except (InvalidTag, ValueError):
        raise UnreadableKey(stored) from None


def describe_model(config: ChatConfig) -> ModelInfo:
    """Raises ChatError, soon enough for a page to wait."""
    release_connection()
    return asyncio.run(ChatModel(replace(config, silence_seconds=LISTING_SECONDS)).describe())


@transaction.atomic
def connect(
    admin: User, base_url: str, api_key: str, model: str, context: int | None, model_class: str = ""
) -> None:
    stored = ModelConnection(
        pk=1, base_url=base_url, model=model, context_tokens=context, model_class=model_class
    )
    keep_key(stored, api_key)
    stored.save()
    record("model.connected", admin.pk, None, address=base_url, model=model)
    note(ModelConnection, 1)


@transaction.atomic
def disconnect(admin: User) -> None:
    if ModelConnection.objects.all().delete()[0]:
        record("model.disconnected", admin.pk, None)
        note(ModelConnection, 1)


def rewrap_model_key(new_master: str) -> None:
    endpoints: list[Endpoint] = [
        *ModelConnection.objects.all(),
        *ModelProvider.objects.all(),
        *Transcriber.objects.all(),
    ]
    for stored in endpoints:
        try:
            key = key_of(stored)
        except UnreadableKey:  # lost already, and no reason to keep the old master key
            continue
        if key:
            stored.wrapped_key = wrap(new_master, _purpose(stored), key.encode())
            stored.save(update_fields=["wrapped_key"])


def _purpose(stored: Endpoint) -> str:
    """With the address in it, the key opens for no other, even if the row is edited."""
    return f"{stored.ROLE} key for {stored.base_url}"
