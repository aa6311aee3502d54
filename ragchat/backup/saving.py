"""Backs up a running store."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from django.conf import settings
from django.db import connection, connections, transaction
from django.utils import timezone

from ragchat.audit.log import record
from ragchat.audit.models import AuditHead
from ragchat.backup import schema, tables
from ragchat.backup.archive import FORMAT, Manifest, manifest_of, table_member, write_manifest
from ragchat.backup.folders import own_id
from ragchat.backup.uploads import copy_upload, stored_uploads, uploads_in_use
from ragchat.base.errors import Conflict, Refusal
from ragchat.base.files import writing_whole
from ragchat.base.locks import unhurried

_BROWSER_SESSIONS = {"sessions.Session", "accounts.SignIn"}  # secrets, and soon out of date
_ATTEMPTS = 20


def back_up(path: Path) -> tuple[Manifest, set[str]]:
    """Also returns the uploads that the store itself has lost."""
    _check_place(path)
    if not schema.knows(schema.applied_migrations()):
        raise Refusal("This store was migrated by a newer release. Back it up with that one.")
    try:
        with _new_archive(path) as archive:
            # First, so that a tail cut off the log is a gap in the backup, not a restore's loss.
            record("store.backup_started", None, None)
            manifest, lost = _write(archive)
            _check_it_replaces_no_better(path, manifest, lost)
            return manifest, lost
    except OSError as error:
        raise Refusal(f"No backup was made at {path}: {error.strerror or error}.") from None


def keep_copy(path: Path) -> None:
    """Of a store that is about to be replaced, and whose key and ledger may not be here."""
    with _new_archive(path) as archive:
        uploads = {name for name in stored_uploads() if copy_upload(archive, name)}
        _write_database(archive, timezone.now().isoformat(), uploads)


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    with (
        writing_whole(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        yield archive


def _check_it_replaces_no_better(path: Path, manifest: Manifest, lost: set[str]) -> None:
    if (earlier := manifest_of(path)) is None:
        return
    if earlier.ledger_id != manifest.ledger_id:
        raise Refusal(
            f"{path} is a backup of another store, so it was left as it is. Check "
            "RAGCHAT_DATA_DIR and DATABASE_URL, or choose another name."
        )
    if only_there := lost.intersection(earlier.uploads):
        raise Refusal(
            f"{path} was left as it is, since it has uploaded files that are missing from the "
            f"storage: {len(only_there)}. Put them back, or choose another name."
        )


def _check_place(path: Path) -> None:
    own = any(map(path.is_relative_to, [settings.DATA_DIR, settings.LEDGER_DIR]))
    if path.exists() and (not path.is_file() or (own and not is_zipfile(path))):
        raise Refusal(f"{path} is not a file that a backup may replace. Choose another name.")


def _write(archive: ZipFile) -> tuple[Manifest, set[str]]:
    """A document that is replaced or erased meanwhile loses its file, so the snapshot is taken
    again; only what is new is then left to copy. A file that is missing twice is lost."""
    copied: set[str] = set()
    lost: set[str] = set()
    for _ in range(_ATTEMPTS):
        with snapshot():
            made_at, wanted = timezone.now(), uploads_in_use()
            copied |= {name for name in sorted(wanted - copied) if copy_upload(archive, name)}
            missing = wanted - copied
            if missing <= lost:
                return _write_database(archive, made_at.isoformat(), wanted - missing), missing
            lost = missing
    raise Conflict("Documents are being replaced faster than they can be copied. Try again later.")


def _write_database(archive: ZipFile, made_at: str, uploads: set[str]) -> Manifest:
    dumped = {}
    for model in tables.stored_models(schema.applied_models()):
        if (label := model._meta.label) not in _BROWSER_SESSIONS:
            with archive.open(table_member(label), "w", force_zip64=True) as member:
                dumped[label] = tables.dump(model, member)
    manifest = Manifest(
        format=FORMAT,
        release=version("ragchat"),
        made_at=made_at,
        key_fingerprint=AuditHead.objects.get().key_fingerprint,
        ledger_id=own_id(),
        migrations=schema.applied_migrations(),
        tables=dumped,
        uploads=sorted(uploads),
    )
    write_manifest(archive, manifest)
    return manifest


def snapshot() -> AbstractContextManager[None]:
    return _sqlite_copy() if connection.vendor == "sqlite" else _postgres_snapshot()


@contextmanager
def _postgres_snapshot() -> Iterator[None]:
    with unhurried(), transaction.atomic(durable=True), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


@contextmanager
def _sqlite_copy() -> Iterator[None]:
    """A long read would hold up an erasure, which empties the write-ahead log."""
    database: Any = connections["default"]
    database.ensure_connection()
    live = database.connection
    # SQLite keeps a database with no name in a temporary file that no crash leaves behind.
    options = database.get_connection_params() | {"database": ""}
    with closing(database.get_new_connection(options)) as copy:
        live.backup(copy)
        database.connection = copy
        try:
            yield
        finally:
            database.connection = live
