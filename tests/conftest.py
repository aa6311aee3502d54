"""Tests share one store with real servers, so they can act from outside and look inside.

`--profile server` puts that store on PostgreSQL and Redis, with a Celery worker.
"""

import os
import secrets
import shutil
import signal
import tempfile
from contextlib import ExitStack, chdir
from pathlib import Path

import django
import pytest
from hypothesis import settings as hypothesis_settings

from tests.support.services import Services, missing_programs

pytest_plugins = ["tests.support.fixtures", "tests.support.assisting", "tests.support.subjects"]
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# With those that are marked slow, these are left to `make test SLOW=1` and to CI.
SLOW = (
    *("admin/", "assistants/", "attachments/", "audit/test_retention", "backup/", "browser/"),
    *("commands/test_serve", "export/", "governance/test_batches", "imports/", "interfaces/"),
    *("operations/", "test_benchmarks"),
)
# These hardly depend on the database, so a quick run has them in the embedded profile only.
SLOW_IN_THE_SERVER_PROFILE = ("accounts/", "commands/")
QUICK_ALL_THE_SAME = ("browser/test_first_use",)


def pytest_addoption(parser):
    parser.addoption("--profile", choices=["embedded", "server"], default="embedded")
    parser.addoption(
        "--require-programs",
        action="store_true",
        help="fail, rather than skip, where PostgreSQL, Redis, Chromium or Compose is missing",
    )


def pytest_configure(config):
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    scratch = Path(tempfile.mkdtemp(prefix="ragchat-tests-"))
    cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
    for name in list(os.environ):
        ours = name.startswith(("RAGCHAT_", "OPENAI_")) or name in ("DATABASE_URL", "REDIS_URL")
        if ours and name != "RAGCHAT_MODEL_CACHE":
            del os.environ[name]
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Python's container images often set this, and each process would then compile all it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(
        DJANGO_SETTINGS_MODULE="ragchat.settings",
        RAGCHAT_DATA_DIR=str(scratch / "data"),
        RAGCHAT_LEASE_SECONDS="15",
        RAGCHAT_RATE_LIMIT="off",
        RAGCHAT_TOOL_SECONDS="6",
        RAGCHAT_REWRITE_SECONDS="0",  # or rewrites would use up the replies scripted for answers
        TEST_SCRATCH=str(scratch),
    )
    config.services = None
    if config.option.profile == "server":
        if missing := missing_programs():
            reason = f"SKIPPED the server profile: not found on PATH: {', '.join(missing)}"
            pytest.exit(reason, returncode=int(config.option.require_programs))
        config.services = Services().start()
        cleanup.callback(config.services.stop)
        os.environ.update(
            DATABASE_URL=config.services.database_url,
            REDIS_URL=config.services.redis_url,
            RAGCHAT_MASTER_KEY=secrets.token_hex(32),
        )
    # Away from the developer's own `.env` while the settings are read.
    with chdir(scratch):
        django.setup()


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(config, items):
    """A test that never touches a store is the same in both profiles, so it runs only once."""
    slow = SLOW + (SLOW_IN_THE_SERVER_PROFILE if config.option.profile == "server" else ())
    for item in items:
        name = item.nodeid.removeprefix("tests/")
        if name.startswith(slow) and not name.startswith(QUICK_ALL_THE_SAME):
            item.add_marker(pytest.mark.slow)
    if config.option.profile == "server":
        uses_a_store = {"opened_store", "pytestconfig", "services"}
        same = [item for item in items if uses_a_store.isdisjoint(item.fixturenames)]
        config.hook.pytest_deselected(items=same)
        items[:] = [item for item in items if item not in same]


@pytest.fixture(scope="session")
def find_program(pytestconfig):
    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        give_up = pytest.fail if pytestconfig.option.require_programs else pytest.skip
        return give_up(f"{names[0]} is not on PATH")

    return find
