import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, OperationalError
from django.db.utils import ConnectionHandler


@pytest.fixture
def databases(tmp_path, django_db_blocker):
    """A connection for each thread, in which SQLite itself never waits."""
    options = {"timeout": 5, "init_command": "PRAGMA busy_timeout=0; PRAGMA journal_mode=WAL"}
    settings = {"ENGINE": "ragchat.base.sqlite", "NAME": tmp_path / "db", "OPTIONS": options}
    databases = ConnectionHandler({"default": settings})
    with django_db_blocker.unblock():
        run(databases, "CREATE TABLE numbers (n UNIQUE)")
        yield databases


def run(databases, sql):
    with databases["default"].cursor() as cursor:
        return cursor.execute(sql).fetchall()


def elsewhere(databases, sql):
    with ThreadPoolExecutor() as other:
        return other.submit(run, databases, sql).result()


def test_writers_queue_rather_than_collide(databases):
    opening = threading.Lock()

    def write(number):
        with opening:
            databases["default"].ensure_connection()
        run(databases, "BEGIN IMMEDIATE")
        run(databases, f"INSERT INTO numbers VALUES ({number})")
        time.sleep(0.002)
        databases["default"].commit()
        run(databases, f"UPDATE numbers SET n = n + 100 WHERE n = {number}")

    with ThreadPoolExecutor(8) as writers:
        list(writers.map(write, range(40)))
    assert run(databases, "SELECT count(*), min(n) FROM numbers") == [(40, 100)]


@pytest.mark.parametrize("end", ["commit", "rollback", "close"])
def test_a_transaction_keeps_writers_out_until_it_ends_but_not_readers(databases, end):
    databases.settings["default"]["OPTIONS"]["timeout"] = 0.1
    run(databases, "BEGIN IMMEDIATE")
    assert elsewhere(databases, "SELECT n FROM numbers") == []
    with pytest.raises(OperationalError, match="locked"):
        elsewhere(databases, "INSERT INTO numbers VALUES (1)")
    getattr(databases["default"], end)()
    elsewhere(databases, "INSERT INTO numbers VALUES (1)")


def test_a_failed_write_lets_the_next_one_in(databases):
    with pytest.raises(IntegrityError):
        run(databases, "INSERT INTO numbers VALUES (1), (1)")
    elsewhere(databases, "INSERT INTO numbers VALUES (2)")
    assert run(databases, "SELECT n FROM numbers") == [(2,)]
