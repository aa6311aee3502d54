"""A store for a benchmark, on loopback: in a throwaway folder, or in one kept for the next run."""

import os
import shutil
import subprocess
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

import django
import psycopg

from tests.support.services import free_port, missing_programs, redis_program, wait_until

_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def options(description):
    parser = ArgumentParser(description=description)
    parser.add_argument("--profile", choices=["embedded", "server"], default="embedded")
    return parser


@contextmanager
def opened_store(profile, folder=None, shared_buffers="128MB", **settings):
    """Sets Django up on the store. The product's modules can be imported only after this."""
    with ExitStack() as stack:
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folder.chmod(0o755)
        folder.mkdir(parents=True, exist_ok=True)
        for name in list(os.environ):
            ours = name.startswith(("RAGCHAT_", "OPENAI_")) or name in ("DATABASE_URL", "REDIS_URL")
            if ours and name != "RAGCHAT_MODEL_CACHE":
                del os.environ[name]
        os.environ.update(
            DJANGO_SETTINGS_MODULE="ragchat.settings",
            RAGCHAT_DATA_DIR=str(folder / "data"),
            RAGCHAT_MASTER_KEY="0123456789abcdef" * 4,
            RAGCHAT_RATE_LIMIT="off",
            TEST_SCRATCH=str(folder),
            **settings,
        )
        if profile == "server":
            if missing := missing_programs():
                raise SystemExit(f"Not found on PATH: {', '.join(missing)}")
            os.environ["DATABASE_URL"] = stack.enter_context(
                _postgres(folder / "postgres", shared_buffers)
            )
            os.environ["REDIS_URL"] = stack.enter_context(_redis(folder))
        with chdir(folder):  # away from the developer's own `.env`
            django.setup()
        from ragchat import startup

        startup.open_store()
        yield


@contextmanager
def _postgres(cluster, shared_buffers):
    programs, port = Path(shutil.which("postgres")).resolve().parent, free_port()
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # it will not run as root
    if not cluster.exists():
        cluster.mkdir()
        if owner:
            shutil.chown(cluster, **owner)
        new = ["-U", "ragchat", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([programs / "initdb", cluster, *new], check=True, **_QUIET, **owner)
    listen = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-B", shared_buffers]
    url = f"postgresql://ragchat@127.0.0.1:{port}/postgres"
    with _running([programs / "postgres", "-D", cluster, *listen], cwd=cluster, **owner):
        wait_until(lambda: _answers(url), 120, "PostgreSQL")
        yield url


@contextmanager
def _redis(folder):
    port = free_port()
    command = [redis_program(), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with _running(command, cwd=folder):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **_QUIET, **options) as process:
        try:
            yield
        finally:
            process.send_signal(2)  # PostgreSQL's fast shutdown, which does not wait for clients


def _answers(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True
