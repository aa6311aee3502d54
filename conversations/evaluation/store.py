"""A store that lasts for one run. Settings are read once, so a run has a process of its own."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import psycopg
from django.conf import settings
from django.db import connection
from django.test import override_settings

from conversations.evaluation.progress import restore_cursor
from ragchat.base.errors import Refusal

FIXED_SETTINGS = (
    "RAGCHAT_DATA_DIR",
    "RAGCHAT_LEDGER_DIR",
    "RAGCHAT_MASTER_KEY",
    "RAGCHAT_RATE_LIMIT",
    "RAGCHAT_STORAGE",
)
_RESULTS = "RAGCHAT_EVALUATION_RESULTS"
_OR_EMBEDDED = (
    "Or evaluate in the embedded profile, with DATABASE_URL and REDIS_URL set to nothing."
)


def run_in_throwaway_store(arguments: Sequence[str], changes: Mapping[str, str]) -> str:
    """Runs `ragchat` with those arguments, and returns what it wrote to its `results_file`."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ragchat-eval-")))
        own = {
            _RESULTS: str(folder / "results.json"),
            "RAGCHAT_DATA_DIR": str(folder / "data"),
            "RAGCHAT_LEDGER_DIR": str(folder / "ledger"),
            "RAGCHAT_MASTER_KEY": secrets.token_hex(32),
            "RAGCHAT_RATE_LIMIT": "off",
            "RAGCHAT_STORAGE": "",
            "CELERY_BROKER_URL": "memory://localhost/",  # Celery puts this before the settings
        }
        if not settings.EMBEDDED:
            own["DATABASE_URL"] = cleanup.enter_context(_throwaway_database())
        _run(arguments, {**os.environ, **changes, **own})
        return Path(own[_RESULTS]).read_text(encoding="utf-8")


def results_file() -> Path | None:
    """None unless this process was started by `run_in_throwaway_store`."""
    return Path(os.environ[_RESULTS]) if os.environ.get(_RESULTS) else None


def without_redis() -> override_settings:
    return override_settings(
        CACHES={"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        CHANNEL_LAYERS={"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}},
    )


def with_database(url: str, name: str) -> str:
    """The path may begin with a socket's folder, and a dbname option would win over the path."""
    parts = urlsplit(url)
    options = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] != "dbname"])
    return f"{parts.scheme}://{parts.netloc}{parts.path.rpartition('/')[0]}/{name}?{options}"


def _run(arguments: Sequence[str], environment: Mapping[str, str]) -> None:
    command = [sys.executable, "-P", "-m", "ragchat", *arguments]
    process = subprocess.Popen(command, env=environment, stdout=sys.stderr)
    try:
        if process.wait():
            raise Refusal("The evaluation could not be finished.")
    finally:
        process.kill()  # it has nothing worth a gentle end
        process.wait()
        restore_cursor()


@contextmanager
def _throwaway_database() -> Iterator[str]:
    """Not a schema: pgvector's types would keep the real tables on the search path."""
    name = f"ragchat_evaluation_{secrets.token_hex(6)}"
    try:
        _connect().close()
    except psycopg.Error as error:
        raise Refusal(f"DATABASE_URL does not work: {error}") from None
    try:
        _create_database(name)
        yield with_database(settings.DATABASE_URL, name)
    finally:
        with _connect() as server:
            server.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def _create_database(name: str) -> None:
    try:
        with _connect() as server:
            server.execute(f"CREATE DATABASE {name}")
        with _connect(dbname=name) as database:
            database.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error as error:
        raise Refusal(
            f"A temporary database could not be made: {error.diag.message_primary or error}. "
            "Give the role CREATEDB and, unless it is a superuser, run `CREATE EXTENSION vector` "
            f"in template1. {_OR_EMBEDDED}"
        ) from None


def _connect(**changes: Any) -> psycopg.Connection[Any]:
    return psycopg.connect(**connection.get_connection_params() | changes, autocommit=True)
