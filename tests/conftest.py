"""Each pytest process has a store of its own, and runs the application against it.

`--profile server` puts that store on PostgreSQL and Redis, and runs the tests marked for it.
"""

import gc
import os
import secrets
import shutil
import signal
import tempfile
from contextlib import ExitStack, chdir
from pathlib import Path

import django
import pytest
from django.conf import settings
from hypothesis import settings as hypothesis_settings

from tests.support.services import Services, missing_programs

pytest_plugins = ["tests.support.fixtures", "tests.support.assisting", "tests.support.subjects"]
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--profile", choices=["embedded", "server"], default="embedded")
    parser.addoption(
        "--require-programs",
        action="store_true",
        help="fail, rather than skip, where PostgreSQL, Redis, Chromium or Compose is missing",
    )


def pytest_configure(config):
    if settings.configured:
        raise pytest.UsageError("Unset DJANGO_SETTINGS_MODULE, or the tests would use your store.")
    if config.option.profile == "server" and (missing := missing_programs()):
        reason = f"SKIPPED the server profile: not found on PATH: {', '.join(missing)}"
        pytest.exit(reason, returncode=int(config.option.require_programs))
    config.services = None
    if not config.option.tx:  # or this process only hands the tests to its workers
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        _set_up_django(config, cleanup)


def _set_up_django(config, cleanup):
    gc.set_threshold(50_000)  # as the `ragchat` command does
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
        TEST_SCRATCH=str(scratch),
    )
    if config.option.profile == "server":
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
    for item in items:
        if "real_servers" in item.fixturenames and not item.get_closest_marker("smoke"):
            item.add_marker("slow")
    chosen = {item: config.option.profile in _profiles_of(item) for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not chosen[item]])
    items[:] = sorted(filter(chosen.get, items), key=_place_of)


def _place_of(item):
    """The long ones first, so that the workers end together, and those that share servers next."""
    if "real_servers" in item.fixturenames:
        return 1
    return 0 if item.get_closest_marker("slow") else 2


def _profiles_of(item):
    if item.get_closest_marker("server_profile"):
        return ["server"]
    return ["embedded", "server"] if item.get_closest_marker("both_profiles") else ["embedded"]


@pytest.fixture(scope="session")
def find_program(pytestconfig):
    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        give_up = pytest.fail if pytestconfig.option.require_programs else pytest.skip
        return give_up(f"{names[0]} is not on PATH")

    return find
