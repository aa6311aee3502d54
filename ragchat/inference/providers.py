"""The servers of chat models: which does what, and what is kept from each. It makes no query."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from uuid import UUID

from django.conf import settings

from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.configured import chat_model, model_of

DEFAULT_PROVIDER_ID = UUID("00000000-0000-4000-8000-000000000003")


@dataclass(frozen=True)
class Kept:
    """Nothing of these, nor drawn from them, is sent."""

    collections: tuple[UUID, ...] = ()
    memory: bool = False


NOTHING = Kept()


@dataclass(frozen=True)
class Provider:
    id: UUID | None = None  # with none, nothing is sent anywhere
    config: ChatConfig | None = None
    kept: Kept = NOTHING
    stand_in: UUID | None = None
    does_background: bool = False

    @property
    def model(self) -> ChatModel | None:
        return model_of(self.config) if self.config else None

    @property
    def model_for_memory(self) -> ChatModel | None:
        return None if self.kept.memory else self.model

    @property
    def rewriter(self) -> ChatModel | None:
        name = settings.REWRITE_MODEL
        if self.config and name and self.id == DEFAULT_PROVIDER_ID:
            return model_of(replace(self.config, model=name, starts_in_reasoning=False))
        return self.model


NO_PROVIDER = Provider()
_stored: tuple[Provider, ...] = ()


def use_providers(stored: Iterable[Provider]) -> None:
    global _stored
    _stored = tuple(stored)


def providers() -> dict[UUID | None, Provider]:
    """The default's server is the environment's, or the one that an admin connected."""
    found, usual = {each.id: each for each in _stored}, chat_model()
    default = found.get(DEFAULT_PROVIDER_ID, Provider(DEFAULT_PROVIDER_ID))
    return found | {default.id: replace(default, config=usual.config if usual else None)}


def providers_for(chosen: UUID | None, model_name: str = "") -> list[Provider]:
    """An assistant's, and then those that stand in. One that has no server is passed over."""
    known, chain = providers(), dict[UUID | None, Provider]()
    provider = known.get(chosen or DEFAULT_PROVIDER_ID)
    if provider and provider.config and model_name:
        provider = replace(provider, config=replace(provider.config, model=model_name))
    while provider and provider.id not in chain:
        chain[provider.id] = provider
        provider = known.get(provider.stand_in)
    return [each for each in chain.values() if each.config]


def background_provider() -> Provider:
    known = providers()
    cheaper = (each for each in known.values() if each.does_background and each.config)
    provider = next(cheaper, known[DEFAULT_PROVIDER_ID])
    return provider if provider.config else NO_PROVIDER


def reading_model() -> ChatModel | None:
    """The one that reads messages for facts, beside those that are known."""
    default = providers()[DEFAULT_PROVIDER_ID]
    return background_provider().model_for_memory or default.model_for_memory
