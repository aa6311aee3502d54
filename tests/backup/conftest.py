import pytest

from tests.backup.stores import Store


@pytest.fixture(scope="session")
def new_store(tmp_path_factory, pytestconfig):
    def make(key=None, embedded=False):
        return Store(tmp_path_factory.mktemp("own"), not embedded and pytestconfig.services, key)

    return make
