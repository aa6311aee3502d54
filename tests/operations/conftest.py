import secrets

import pytest

from tests.accounts.conftest import browse  # noqa: F401
from tests.support.processes import Server

METRICS_TOKEN = secrets.token_hex(16)


@pytest.fixture
def office(browse, admin):  # noqa: F811
    """The admin's browser. It is in the tests' own process, so the servers are all others."""
    from tests.support.operating import back_to_usual

    yield browse(admin)
    back_to_usual()


@pytest.fixture(scope="package")
def watched_server(worker, scripted_model):
    with Server(
        OPENAI_BASE_URL=scripted_model.url,
        RAGCHAT_REWRITE_SECONDS="20",
        RAGCHAT_METRICS_TOKEN=METRICS_TOKEN,
        RAGCHAT_LOG_FORMAT="json",
    ) as server:
        yield server
