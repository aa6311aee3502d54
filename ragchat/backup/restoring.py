"""Replaces the store with a backup.

The uploads are unpacked beside the store, with a backup of it, and the database changes in one
transaction. A failure before its commit changes nothing, and `finishing` does the rest, if need be
at the next start.
"""

import shutil
from pathlib import Path
from uuid import UUID, uuid4
from zipfile import ZipFile

from django.db import DatabaseError, connection, transaction

from conversations.governance import replaced
from ragchat.audit.log import record_restore
from ragchat.audit.models import AuditHead, Store
from ragchat.backup import schema, tables
from ragchat.backup.archive import Manifest, from_a_newer_release, table_member, upload_member
from ragchat.backup.finishing import staging_folder
from ragchat.backup.folders import claim_folders
from ragchat.backup.foresight import holds_data
from ragchat.backup.rotation import rewrap
from ragchat.backup.saving import keep_copy
from ragchat.base.errors import Refusal
from ragchat.base.files import sync_folder, writing_whole
from ragchat.base.keys import fingerprint, master_key, using_master_key
from ragchat.base.locks import unhurried


def check_restorable(manifest: Manifest, backup_key: str) -> None:
    if not schema.knows(manifest.migrations):
        raise from_a_newer_release(manifest.release)
    if fingerprint(backup_key) != manifest.key_fingerprint:
        raise Refusal(
            "The master key is not the one that this backup was made with. Set RAGCHAT_MASTER_KEY "
            "to that one or, to keep today's, name a file that holds the old one with --old-key."
        )


def load_backup(archive: ZipFile, manifest: Manifest, backup_key: str) -> None:
    """The caller has the store alone."""
    restore_id = uuid4()
    staging, committing = staging_folder(restore_id), False
    try:
        _unpack_uploads(archive, manifest, staging)
        if holds_data() and schema.knows(schema.applied_migrations()):
            keep_copy(staging / replaced.new_name())
        # SQLite changes tables only with its checks off, and cannot switch them in a transaction.
        with unhurried(), connection.constraint_checks_disabled(), transaction.atomic(durable=True):
            _replace_database(archive, manifest, backup_key, restore_id)
            committing = True  # a commit that seems to fail may have gone through
    except (OSError, DatabaseError, *tables.UNFIT) as error:
        if committing:
            raise Refusal(f"The restore could not be committed: {error}. Run it again.") from None
        raise Refusal(f"Nothing was restored, and the store is as it was: {error}") from None
    finally:
        if not committing:
            shutil.rmtree(staging, ignore_errors=True)


def _unpack_uploads(archive: ZipFile, manifest: Manifest, staging: Path) -> None:
    staging.mkdir(mode=0o700)
    sync_folder(staging.parent)
    for name in manifest.uploads:
        with archive.open(upload_member(name)) as packed, writing_whole(staging / name) as file:
            shutil.copyfileobj(packed, file)


def _replace_database(
    archive: ZipFile, manifest: Manifest, backup_key: str, restore_id: UUID
) -> None:
    todays_key = master_key()
    schema.drop_tables()
    with using_master_key(backup_key):
        _load_tables(archive, manifest)
        schema.migrate_to_latest()
        if backup_key != todays_key:
            rewrap(AuditHead.objects.get(), todays_key)
    claim_folders(manifest.ledger_id)
    Store.objects.update(is_restoring=True)
    record_restore(restore_id, backup_made_at=manifest.made_at, backup_ledger=manifest.ledger_id)


def _load_tables(archive: ZipFile, manifest: Manifest) -> None:
    models = tables.stored_models(schema.migrate_to(manifest.migrations))
    by_label = {model._meta.label: model for model in models}
    if unknown := manifest.tables.keys() - by_label.keys():
        raise ValueError(f"its migrations make no table for {min(unknown)}")
    schema.empty(models)
    for label, table in manifest.tables.items():
        with archive.open(table_member(label)) as member:
            tables.load(by_label[label], table, member)
    schema.settle(models)
