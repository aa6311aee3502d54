"""A store as it was when new, which is put back before each test in a few milliseconds."""

import shutil
import sqlite3

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction

# Other threads and processes hold these open, so they are never replaced.
_OPEN_FILES = ("ragchat.sqlite3*", "*.lock", "master.key")


class Template:
    def __init__(self, folder):
        self._folder = folder
        shutil.copytree(settings.DATA_DIR, folder, ignore=shutil.ignore_patterns(*_OPEN_FILES))
        self._restore_rows = _copy_sqlite() if connection.vendor == "sqlite" else _copy_postgres()

    def restore(self):
        # What a process caches of the index is checked against a version, which never goes back.
        index = apps.get_model("knowledge.IndexState").objects
        version = index.get().version
        self._restore_rows()
        index.update(version=version + 1)
        for path in settings.DATA_DIR.iterdir():
            if not any(map(path.match, _OPEN_FILES)):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(self._folder, settings.DATA_DIR, dirs_exist_ok=True)


def _copy_sqlite():
    copy = sqlite3.connect(":memory:")
    connection.ensure_connection()
    connection.connection.backup(copy)

    def restore():
        copy.backup(connection.connection)
        connection.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    return restore


def _copy_postgres():
    """DELETE, since TRUNCATE makes new files for every table and index."""
    statements = [
        "SET LOCAL session_replication_role = replica",  # no foreign keys are checked
        "SET LOCAL deadlock_timeout = '20s'",  # so that a job left from the last test gives way
    ]
    with connection.cursor() as cursor:
        cursor.execute("CREATE SCHEMA template")
        for table in connection.introspection.table_names():
            statements.append(f"DELETE FROM {table}")
            cursor.execute(f"CREATE TABLE template.{table} AS TABLE {table}")
            if cursor.rowcount:
                statements.append(f"INSERT INTO {table} TABLE template.{table}")

    def restore():
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("; ".join(statements))

    return restore
