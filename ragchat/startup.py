"""What every command does before it touches the store. Several may start at once."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock
from redis import RedisError

from knowledge.reembedding import stale_editions
from knowledge.search.index import passage_index
from ragchat.accounts.encryption import check_master_key
from ragchat.base.keys import create_master_key_file, master_key, master_key_file
from ragchat.inference.configured import chat_model, embedder, reranker
from ragchat.inference.embedder import EmbedderUnavailable

_ADVISORY_LOCK = int.from_bytes(b"ragchat")


def open_store() -> None:
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not settings.EMBEDDED:
        master_key()
        _check_servers()
    with _one_process_at_a_time():
        if settings.EMBEDDED:
            _create_embedded_store()
        master_key()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
    check_master_key()


def load_search() -> None:
    model = embedder()
    try:
        model.embed_queries([])  # reaches an endpoint without waiting long for it
    except EmbedderUnavailable:
        return  # the cause is logged, and a worker prepares the index once the server answers
    passage_index().prepare(model)
    if stale := stale_editions().count():
        print(
            f"The embedder has changed. Documents still to be embedded again: {stale}. "
            "Until a running server has done so, they are found by their words.",
            file=sys.stderr,
        )


def load_answering() -> None:
    load_search()
    reranker()
    if model := chat_model():
        model.warm_up()


def _create_embedded_store() -> None:
    database = settings.DATA_DIR / "ragchat.sqlite3"
    if database.exists() and database.stat().st_size:
        return
    if not settings.MASTER_KEY and not master_key_file().exists():
        create_master_key_file()
    database.touch(mode=0o600)
    print(f"Starting a new store in {settings.DATA_DIR}", file=sys.stderr)


def _check_servers() -> None:
    try:
        # Past the pool, which would wait and then hide the cause.
        connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
    except connection.Database.OperationalError as error:  # type: ignore[attr-defined]
        raise ImproperlyConfigured(f"DATABASE_URL does not work: {error}") from None
    try:
        cache.get("startup")
    except RedisError as error:
        raise ImproperlyConfigured(f"REDIS_URL does not work: {error}") from None


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if settings.EMBEDDED:
        with FileLock(settings.DATA_DIR / "startup.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
