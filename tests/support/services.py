"""A throwaway PostgreSQL and Redis on loopback, for the server profile."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis


def free_port():
    """It is left in TIME_WAIT, so for a minute the kernel gives it only to whoever names it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return listener.getsockname()[1]


def wait_until(check, seconds=30, what="a condition"):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return result


def redis_program():
    return shutil.which("valkey-server") or shutil.which("redis-server")


def missing_programs():
    missing = [] if redis_program() else ["valkey-server or redis-server"]
    postgres = shutil.which("postgres")
    if not postgres:
        return [*missing, "postgres"]
    prefix = Path(postgres).resolve().parent.parent
    shares = (prefix / "share", Path("/usr/share/postgresql"))
    has_pgvector = any(any(share.rglob("vector.control")) for share in shares)
    return missing if has_pgvector else [*missing, "pgvector"]


class Services:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ragchat-services-"))
        self.postgres_port, self.redis_port = free_port(), free_port()
        self.database_url = f"postgresql://ragchat@127.0.0.1:{self.postgres_port}/postgres"
        self.redis_url = f"redis://127.0.0.1:{self.redis_port}/0"
        self.processes = {}
        self._log = (self.folder / "log").open("a")

    def start(self):
        # PostgreSQL will not run as root.
        quiet = {"stdout": self._log, "stderr": self._log, "cwd": self.folder}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            quiet["user"] = "nobody"
        programs = Path(shutil.which("postgres")).resolve().parent
        cluster = ["-D", self.folder / "postgres"]
        options = ["-U", "ragchat", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([programs / "initdb", *cluster, *options], check=True, **quiet)
        listen = ["-h", "127.0.0.1", "-p", str(self.postgres_port), "-k", "", "-N", "200"]
        cache = ["--bind", "127.0.0.1", "--port", str(self.redis_port), "--save", ""]
        self._quiet = quiet
        self.processes = {
            "postgres": subprocess.Popen([programs / "postgres", *cluster, *listen], **quiet),
            "redis": subprocess.Popen([redis_program(), *cache], **quiet),
        }
        wait_until(self._answers, what="PostgreSQL and Redis")
        return self

    @contextmanager
    def without(self, name):
        process = self.processes[name]
        process.send_signal(2)
        process.wait(30)
        try:
            yield
        finally:
            self.processes[name] = subprocess.Popen(process.args, **self._quiet)
            wait_until(self._answers, what=name)

    def new_database(self, name):
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.database_url.removesuffix("postgres") + name

    def stop(self):
        for process in self.processes.values():
            process.send_signal(2)  # PostgreSQL's fast shutdown, which does not wait for clients
            process.wait(30)
        self._log.close()
        shutil.rmtree(self.folder)

    def _answers(self):
        for name, process in self.processes.items():
            assert process.poll() is None, f"{name} ended:\n{(self.folder / 'log').read_text()}"
        try:
            psycopg.connect(self.database_url).close()
            return redis.Redis.from_url(self.redis_url).ping()
        except (psycopg.OperationalError, redis.ConnectionError):
            return False
