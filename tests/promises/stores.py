"""A store that one version of ragchat after another works on, from outside."""

import os
import secrets
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support.processes import Process, Server, run_ragchat


class Store:
    def __init__(self, folder, services, key=""):
        """Without services it is embedded, and then without a key it makes its own."""
        self.data = folder / "data"
        self.settings = {
            "RAGCHAT_DATA_DIR": str(self.data),
            "RAGCHAT_MASTER_KEY": key or (secrets.token_hex(32) if services else ""),
            "RAGCHAT_METRICS_TOKEN": secrets.token_hex(16),
            "RAGCHAT_RATE_LIMIT": "off",
            "DATABASE_URL": services.new_database(f"s{secrets.token_hex(4)}") if services else "",
            "REDIS_URL": services.redis_url.removesuffix("0") + "9" if services else "",
        }

    @property
    def key(self):
        return self.settings["RAGCHAT_MASTER_KEY"] or (self.data / "master.key").read_text().strip()

    def attempt(self, code, *arguments, stdin="", **changes):
        return run_ragchat(*arguments, stdin=stdin, **self._for(code) | changes)

    def run(self, code, *arguments, stdin=""):
        result = self.attempt(code, *arguments, stdin=stdin)
        assert result.returncode == 0, result.stderr
        return result

    @contextmanager
    def serving(self, code, **changes):
        with ExitStack() as running:
            if self.settings["DATABASE_URL"]:
                running.enter_context(Process("worker", "--beat", **self._for(code), **changes))
            server = running.enter_context(Server(**self._for(code), **changes))
            server.metrics_token = self.settings["RAGCHAT_METRICS_TOKEN"]
            yield server

    def _for(self, code):
        return {"program": code.program, **code.environment, **self.settings}


def run_python(code, folder, *arguments):
    """With no setting, and with the import path that this version's own command has."""
    ours = ("RAGCHAT_", "OPENAI_", "DATABASE_URL", "REDIS_URL")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    result = subprocess.run(
        [sys.executable, "-P", *arguments],
        env=environment | code.environment,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
