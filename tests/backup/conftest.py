import io
import itertools

import pytest
from django.core.management import call_command

from tests.backup.stores import Store
from tests.support.migrating import remembering_sql


@pytest.fixture(scope="session")
def new_store(tmp_path_factory, pytestconfig):
    def make(key=None, embedded=False):
        return Store(tmp_path_factory.mktemp("own"), not embedded and pytestconfig.services, key)

    return make


@pytest.fixture
def back_up(store, tmp_path):
    numbers = itertools.count()

    def run():
        file = tmp_path / f"backup-{next(numbers)}.zip"
        call_command("backup", file, stdout=io.StringIO())
        return file

    return run


@pytest.fixture
def restore(store, monkeypatch, capsys):
    """Restores the tests' own store, inside this process, and returns what was printed."""
    from knowledge.search.index import passage_index
    from ragchat import startup
    from ragchat.backup import schema
    from ragchat.base.presence import share_store

    monkeypatch.setattr(schema, "migrate_to", remembering_sql(schema.migrate_to))

    def run(file, answer="yes\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        capsys.readouterr()
        try:
            call_command("restore", file)
        finally:  # as if it had been started again
            share_store()
            passage_index.cache_clear()
            startup.load_search()
        return capsys.readouterr().out

    return run
