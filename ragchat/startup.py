"""What every command does before it touches the store. Several may start at once."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import DatabaseError, connection
from filelock import FileLock
from redis import RedisError

from conversations.operations.live import follow_admin
from knowledge.ingestion.embedder_choice import current_choice
from knowledge.ingestion.reembedding import stale_editions
from knowledge.search.index import passage_index
from ragchat.accounts.encryption import master_key_opens_user_keys
from ragchat.accounts.models import UserKey
from ragchat.audit.access import note_gap
from ragchat.audit.ledger import read_head
from ragchat.audit.models import AuditHead
from ragchat.backup import folders, schema
from ragchat.backup.finishing import finish_restores
from ragchat.backup.rotation import settle_key_file
from ragchat.base.keys import (
    fingerprint,
    master_key,
    master_key_file,
    new_master_key,
    write_key_file,
)
from ragchat.base.locks import unhurried
from ragchat.base.presence import have_store_alone, share_store
from ragchat.inference.configured import chat_model, embedder, reranker, use_chosen
from ragchat.inference.embedder import EmbedderUnavailable

_ADVISORY_LOCK = int.from_bytes(b"ragchat")
_PGVECTOR_VERSION = """SELECT coalesce(installed_version, default_version)
    FROM pg_available_extensions WHERE name = 'vector'"""

is_open = False


def open_store(*, alone: bool = False) -> None:
    global is_open
    _enter(alone)
    if settings.UPLOAD_STORAGE:
        _check_storage()
    with _one_process_at_a_time():
        if settings.EMBEDDED and not embedded_store_exists():
            _create_embedded_store()
        check_key_and_folders()
        bring_up_to_date()
        finish_restores()
        if folders.is_restoring():
            raise ImproperlyConfigured(
                "A restore of this store was not finished. Start ragchat with the data folder "
                "that the restore had, restore again, or run `ragchat adopt`."
            )
    use_chosen(current_choice().name)
    is_open = True


def check_key_and_folders() -> None:
    """Before the migrations, some of which decrypt or read the ledger."""
    settle_key_file()
    check_master_key()
    folders.check_folders()


def bring_up_to_date() -> None:
    if not schema.is_up_to_date():
        call_command(migrate.Command(), verbosity=0, skip_checks=True)
    if not AuditHead.objects.get_or_create(pk=1)[0].key_fingerprint:
        AuditHead.objects.update(key_fingerprint=fingerprint(master_key()))
    folders.take_folders()


def prepare_to_be_replaced(backup_ledger_id: str) -> None:
    """The store that is here may know more of who has access than its ledger does."""
    is_current, found = folders.ledger_is_current(), read_head().ledger_id
    is_ours = folders.holds_store() and folders.own_id() == (found or backup_ledger_id)
    if is_ours and _has_its_key() and schema.knows(schema.applied_migrations()):
        bring_up_to_date()
        finish_restores()  # one that was cut short still has the copy of the store before it
    if not is_current:
        folders.start_ledger(backup_ledger_id)
        note_gap()


def check_there_is_a_store() -> None:
    """For a command that a mistyped setting must not give a new, empty store."""
    if not settings.EMBEDDED:
        _check_servers()
        if not folders.holds_store():
            raise ImproperlyConfigured("There is no store in that database. Check DATABASE_URL.")
    elif not embedded_store_exists():
        raise ImproperlyConfigured(
            f"There is no store in {settings.DATA_DIR}. Set RAGCHAT_DATA_DIR."
        )


def take_store_as_it_is() -> None:
    """Makes no key and migrates nothing."""
    _enter(alone=True)
    master_key()
    if settings.EMBEDDED:
        _database_file().touch(mode=0o600)
        _check_database_file()
    settle_key_file()


def embedded_store_exists() -> bool:
    return _database_file().exists() and _database_file().stat().st_size > 0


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
    follow_admin()
    if model := chat_model():
        model.warm_up()


def _enter(alone: bool) -> None:
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not settings.EMBEDDED:
        master_key()
        _check_servers()
    if alone:
        have_store_alone()
    else:
        share_store()


def _database_file() -> Path:
    return Path(settings.DATA_DIR) / "ragchat.sqlite3"


def _create_embedded_store() -> None:
    if not settings.MASTER_KEY and not master_key_file().exists():
        write_key_file(master_key_file(), new_master_key())
    _database_file().touch(mode=0o600)
    print(f"Starting a new store in {settings.DATA_DIR}", file=sys.stderr)


def _check_database_file() -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check(1)")
            (verdict,) = cursor.fetchone()
    except DatabaseError as error:
        verdict = error
    if verdict != "ok":
        raise ImproperlyConfigured(
            f"The present database cannot be read ({verdict}). "
            f"Move {_database_file()}* aside, then restore again."
        )


def check_master_key() -> None:
    if not _has_its_key():
        raise ImproperlyConfigured(
            "The master key is not the one that this store was made with, or last changed to. "
            "Check RAGCHAT_MASTER_KEY, or master.key in the data folder."
        )


def _has_its_key() -> bool:
    ours, stored = fingerprint(master_key()), None
    if "audit.0002_anchor_and_retired_keys" in schema.applied_migrations():
        stored = AuditHead.objects.values_list("key_fingerprint", flat=True).first()
    if stored:
        return stored == ours
    return not schema.has_table(UserKey) or master_key_opens_user_keys()


def check_pgvector(version: str) -> None:
    if tuple(map(int, version.split(".")[:2])) < (0, 8):
        raise ImproperlyConfigured(
            f"The database has pgvector {version}, and ragchat needs 0.8 or later. Install that, "
            "and if the extension was created, run ALTER EXTENSION vector UPDATE."
        )


def _check_servers() -> None:
    import psycopg  # only here, so that the embedded profile starts without it

    try:
        # Past the pool, which would wait and then hide the cause.
        with psycopg.connect(**connection.get_connection_params()) as direct:
            for (version,) in direct.execute(_PGVECTOR_VERSION):
                check_pgvector(version)
    except psycopg.OperationalError as error:
        raise ImproperlyConfigured(f"DATABASE_URL does not work: {error}") from None
    try:
        cache.get("startup")
    except RedisError as error:
        raise ImproperlyConfigured(f"REDIS_URL does not work: {error}") from None


def _check_storage() -> None:
    try:
        default_storage.delete(default_storage.save(f"probe-{uuid.uuid4()}", ContentFile(b"probe")))
    except Exception as error:  # each backend has errors of its own
        raise ImproperlyConfigured(
            f"RAGCHAT_STORAGE does not work: {error}. Check RAGCHAT_STORAGE_OPTIONS, and that the "
            "backend is installed: S3 needs `pip install '.[s3]'`."
        ) from error


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if settings.EMBEDDED:
        with FileLock(settings.DATA_DIR / "startup.lock"):
            yield
        return
    with unhurried(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
