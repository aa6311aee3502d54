"""The providers that admins set up beside the default, and the rules of each."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F

from conversations.assistants.models import ModelProvider
from conversations.operations.connection import UnreadableKey, key_of
from knowledge.models import Collection
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict
from ragchat.inference.chat_config import ChatConfig
from ragchat.inference.providers import Kept, Provider


def stored_providers() -> list[Provider]:
    """In one query, so that a provider is never seen without what is kept from it."""
    rows = ModelProvider.objects.annotate(kept=F("kept_collections"))
    kept: dict[ModelProvider, list[UUID]] = defaultdict(list)
    for row in rows:
        kept[row] += filter(None, [row.kept])
    return [
        Provider(
            row.pk,
            _usable_config(row),
            Kept(tuple(sorted(collections)), not row.gets_memory),
            row.stand_in_id,
            row.does_background,
        )
        for row, collections in kept.items()
    ]


def config_of(row: ModelProvider) -> ChatConfig:
    """Of the settings it takes only the time limits, since the rest are about another model."""
    usual: ChatConfig = settings.CHAT_OPTIONS
    return ChatConfig(
        row.base_url,
        key_of(row),
        row.model,
        row.context_tokens,
        row.model_class,
        silence_seconds=usual.silence_seconds,
        deadline_seconds=usual.deadline_seconds,
    )


def save_provider(row: ModelProvider, kept: Iterable[Collection], admin: User) -> None:
    try:
        with transaction.atomic():
            if row.does_background:
                _take_background_work(row, admin)
            row.save()
            row.kept_collections.set(kept)
            rules = {"memory": row.gets_memory, "collections_kept": row.kept_collections.count()}
            record("provider.saved", admin.pk, row.pk, address=row.base_url, **rules)
            note(ModelProvider, *ModelProvider.objects.values_list("pk", flat=True))
    except IntegrityError:
        raise Conflict("Another provider has that name, or something chosen was deleted.") from None


@transaction.atomic
def delete_provider(row: ModelProvider, admin: User) -> None:
    if names := list(row.assistants.values_list("name", flat=True)):
        raise Conflict(f"Give its assistants another provider first: {', '.join(names)}.")
    ModelProvider.objects.filter(pk=row.pk).delete()
    record("provider.deleted", admin.pk, row.pk)
    note(ModelProvider, row.pk)


def _take_background_work(row: ModelProvider, admin: User) -> None:
    others = ModelProvider.objects.filter(does_background=True).exclude(pk=row.pk)
    for pk in others.values_list("pk", flat=True):
        record("provider.saved", admin.pk, pk, does_background=False)
    others.update(does_background=False)


def _usable_config(row: ModelProvider) -> ChatConfig | None:
    with suppress(UnreadableKey):  # its page says so
        return config_of(row) if row.base_url and not settings.ONE_PROVIDER else None
    return None
