"""Every place where something that was said could be left behind."""

import os
import re
import secrets
import subprocess
from contextlib import contextmanager
from pathlib import Path

import redis
from django.db import connection


def new_marker():
    """One lower-case word that no stemmer shortens, so an index would hold it as it is."""
    return f"zebra{''.join(secrets.choice('bcdfghjkmpqvwxz') for _ in range(10))}k"


def tables_holding(marker):
    """Reads past the models, which would decrypt."""
    holding = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            if any(marker in repr(row) for row in cursor.fetchall()):
                holding.add(table)
    return holding


def files_holding(marker):
    """The data folder, and the log of every process that the tests have started."""
    files = [
        *Path(os.environ["RAGCHAT_DATA_DIR"]).rglob("*"),
        *Path(os.environ["TEST_SCRATCH"]).glob("*.log"),
    ]
    wanted = marker.encode() if isinstance(marker, str) else marker
    return [file for file in files if file.is_file() and wanted in _read(file)]


def _read(file):
    if ".sqlite3" not in file.name:
        return file.read_bytes()
    # Closing the file here would drop the locks that this process's SQLite holds on it.
    return subprocess.run(["cat", file], capture_output=True).stdout


@contextmanager
def watching_redis():
    """Collects every command, since a message is gone as soon as it is delivered."""
    commands = []
    if "REDIS_URL" not in os.environ:
        yield commands
        return
    with redis.Redis.from_url(os.environ["REDIS_URL"]) as client, client.monitor() as monitor:
        yield commands
        client.echo("watched")
        while b"watched" not in (command := monitor.connection.read_response()):
            commands.append(command.decode())
        assert commands


def has_figure(text, figure):
    """Wherever it stands, except by chance inside an id, a time or a score."""
    return bool(re.search(rf"(?<![\da-f.-]){figure}(?![\da-f-])", str(text)))
