import pytest

from tests.accounts.conftest import browse  # noqa: F401


@pytest.fixture
def office(browse, admin):  # noqa: F811
    """The admin's browser."""
    return browse(admin)
