import pytest

from tests.accounts.conftest import browse  # noqa: F401


@pytest.fixture
def office(browse, admin):  # noqa: F811
    """The admin's browser. Whatever is done in it, Django's own log stays empty."""
    from django.contrib.admin.models import LogEntry

    yield browse(admin)
    assert not LogEntry.objects.exists()
