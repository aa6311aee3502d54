"""System checks. Every command runs those on the settings; the dashboard shows them all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from difflib import get_close_matches
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.core.checks import CheckMessage, Error
from django.core.checks import Warning as Caution
from django.db import DatabaseError

from conversations.assistants.models import ModelProvider
from conversations.operations.backlog import longest_wait
from conversations.operations.connection import Endpoint, UnreadableKey, key_of
from conversations.operations.models import ModelConnection, Transcriber
from ragchat.base.keys import master_key_file

TAG = "ragchat"
MIN_TOKEN_LENGTH = 16
_LITTLE_ROOM = 500 * 10**6
_LONG_WAIT = timedelta(minutes=15)


@checks.register(TAG)
def check_settings(**options: Any) -> list[CheckMessage]:
    return [*_secrets(), *_misspelt_names(), *_mismatches(), *_data_folder()]


@checks.register(TAG, checks.Tags.database)
def check_store(databases: Sequence[str] | None = None, **options: Any) -> list[CheckMessage]:
    with suppress(DatabaseError):  # not migrated yet, as when `migrate` itself runs this
        if databases:
            return [*_connected_model(), *_other_models(), *_workers()]
    return []


def _secrets() -> Iterator[CheckMessage]:
    token = settings.METRICS_TOKEN
    if token and not (len(token) >= MIN_TOKEN_LENGTH and token.isascii() and token.isprintable()):
        yield Error(
            f"RAGCHAT_METRICS_TOKEN must be {MIN_TOKEN_LENGTH} or more ASCII characters.",
            hint="Make one with `openssl rand -hex 32`, or unset it to turn /metrics off.",
            id="ragchat.E001",
        )
    if settings.DEBUG:
        yield Caution(
            "Debug pages are on, and they show people's text.",
            hint="Unset RAGCHAT_DEBUG.",
            id="ragchat.W001",
        )
    if settings.CHAT and _crosses_the_internet_in_clear(settings.CHAT.base_url):
        yield _in_clear("OPENAI_BASE_URL")
    if _crosses_the_internet_in_clear(settings.EMBEDDER_BASE_URL):
        yield _in_clear("RAGCHAT_EMBEDDER_BASE_URL")


def _misspelt_names() -> Iterator[CheckMessage]:
    for name in sorted(os.environ.keys() - settings.VARIABLES_READ):
        is_ours = name.startswith("RAGCHAT_") and os.environ[name]
        if is_ours and (meant := get_close_matches(name, settings.VARIABLES_READ, 1, 0.92)):
            yield Caution(
                f"{name} is set, but there is no such setting.",
                hint=f"Rename it to {meant[0]}, if that is what you meant.",
                id="ragchat.W003",
            )


def _mismatches() -> Iterator[CheckMessage]:
    if settings.CHAT is None and settings.CHAT_OPTIONS.model:
        yield Caution(
            "OPENAI_MODEL is ignored, since the environment names no server for it.",
            hint="Set OPENAI_BASE_URL or OPENAI_API_KEY too, or unset it and use the admin.",
            id="ragchat.W004",
        )
    pool = settings.DATABASES["default"].get("OPTIONS", {}).get("pool")
    if pool and pool["max_size"] < settings.WORKER_THREADS:
        yield Caution(
            "A worker has more threads than database connections, so jobs may time out.",
            hint=f"Raise RAGCHAT_DATABASE_POOL to {settings.WORKER_THREADS} or more, "
            "or lower RAGCHAT_WORKER_THREADS.",
            id="ragchat.W005",
        )


def _data_folder() -> Iterator[CheckMessage]:
    with suppress(OSError):  # it may not have been made yet
        if (free := shutil.disk_usage(settings.DATA_DIR).free) < _LITTLE_ROOM:
            yield Caution(
                f"The disk of the data folder has only {free // 10**6} MB free.",
                hint="Free some space, or move RAGCHAT_DATA_DIR to a larger disk.",
                id="ragchat.W006",
            )
        if master_key_file().stat().st_mode & 0o007:
            yield Caution(
                "The master key's file is open to other users of this machine.",
                hint=f"Run: chmod 600 {master_key_file()}",
                id="ragchat.W007",
            )


def _connected_model() -> Iterator[CheckMessage]:
    if (stored := ModelConnection.objects.first()) is None:
        return
    if settings.CHAT:
        yield Caution(
            "The chat model that was connected in the admin is not used: the environment wins.",
            hint="Unset OPENAI_BASE_URL and OPENAI_API_KEY, or disconnect it under Chat model.",
            id="ragchat.W008",
        )
    else:
        yield from _endpoint(stored, "Chat model")


def _other_models() -> Iterator[CheckMessage]:
    for transcriber in Transcriber.objects.all():
        yield from _endpoint(transcriber, "Dictation")
    if not settings.ONE_PROVIDER:
        for provider in ModelProvider.objects.all():
            yield from _endpoint(provider, f"Providers, for {provider.name}")


def _endpoint(stored: Endpoint, page: str) -> Iterator[CheckMessage]:
    if _crosses_the_internet_in_clear(stored.base_url):
        yield _in_clear(f"the address under {page}")
    try:
        key_of(stored)
    except UnreadableKey:
        yield Caution(
            f"The stored key of the {stored.ROLE} cannot be read, so it is not used.",
            hint=f"Type the key again in the admin, under {page}.",
            id="ragchat.W009",
        )


def _workers() -> Iterator[CheckMessage]:
    if (wait := longest_wait()) > _LONG_WAIT:
        yield Caution(
            f"Background work has waited {wait // timedelta(minutes=1):,} minutes for a worker.",
            hint="See that `ragchat serve` is running. If it is, raise RAGCHAT_WORKER_THREADS."
            if settings.EMBEDDED
            else "See that `ragchat worker` and `ragchat beat` run. If they do, add a worker.",
            id="ragchat.W010",
        )


def _in_clear(setting: str) -> CheckMessage:
    return Caution(
        "People's text goes to a model's server without encryption.",
        hint=f"Use https:// in {setting}, unless that server is on a network of your own.",
        id="ragchat.W002",
    )


def _crosses_the_internet_in_clear(url: str) -> bool:
    """Judged by the name alone, which is not looked up."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        is_public = ip_address(host).is_global
    except ValueError:
        is_public = "." in host and not host.endswith((".internal", ".local", ".localhost", ".lan"))
    return parts.scheme == "http" and is_public
