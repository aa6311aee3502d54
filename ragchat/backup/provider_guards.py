"""What a restore keeps from each model provider."""

from uuid import UUID

from django.db.models import Q, QuerySet

from conversations.assistants.models import ModelProvider
from knowledge.models import Collection
from ragchat.audit.access import Guard, Key, Notes
from ragchat.backup.rules import (
    Barred,
    Ranked,
    Unchanged,
    digest,
    put,
)

_KEPT, _NO_PROVIDER = "Providers that are sent less", "Providers that went, or need their address"


def _id_of(pk: UUID | None) -> str:
    return str(pk or "")


def keep_back(set_aside: QuerySet[Collection], notes: Notes) -> None:
    """What was set aside may have come from a collection that is kept from a provider."""
    noted = {key for key, kept in kept_in(notes) if kept}
    wary = ModelProvider.objects.filter(Q(pk__in=noted) | Q(kept_collections__isnull=False))
    for provider in wary.distinct():
        provider.kept_collections.add(*set_aside)


def kept_in(notes: Notes) -> list[tuple[Key, list[str]]]:
    noted = notes.of(ModelProvider).items()
    return [(key, each["kept_collections"]) for key, states in noted for each in states if each]


def _disconnect(provider: ModelProvider) -> None:
    """The row stays, or its assistants would go to the default."""
    put(provider, "base_url", "")
    put(provider, "wrapped_key", b"")


def _remove_provider(provider: ModelProvider) -> str:
    (_disconnect if provider.assistants.exists() else ModelProvider.delete)(provider)
    return _NO_PROVIDER


PROVIDER_GUARD = Guard(
    [
        Ranked("gets_memory", _KEPT),
        Barred("kept_collections", _KEPT),
        Ranked("does_background", _KEPT),
        Unchanged("stand_in_id", _KEPT, _id_of, lambda row: put(row, "stand_in_id", None)),
        Unchanged("base_url", _NO_PROVIDER, digest, _disconnect),
    ],
    if_gone=_remove_provider,
    shown_by="name",
)
