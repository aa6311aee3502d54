"""A store of a test's own, which only commands and servers touch."""

import hashlib
import json
import secrets
import textwrap
from contextlib import ExitStack, contextmanager
from zipfile import ZipFile

from tests.support.processes import Process, Server, run_ragchat


class Store:
    def __init__(self, folder, services, key=None):
        """Without services it is embedded, and then without a key it makes its own."""
        self.data = folder / f"data-{secrets.token_hex(4)}"
        self.settings = {
            "RAGCHAT_DATA_DIR": str(self.data),
            "RAGCHAT_MASTER_KEY": key or (secrets.token_hex(32) if services else ""),
            "DATABASE_URL": services.new_database(f"s{secrets.token_hex(4)}") if services else "",
            "REDIS_URL": services.redis_url.removesuffix("0") + "8" if services else "",
        }

    @property
    def key(self):
        return self.settings["RAGCHAT_MASTER_KEY"] or (self.data / "master.key").read_text().strip()

    def attempt(self, *arguments, stdin="", **changes):
        return run_ragchat(*arguments, stdin=stdin, **self.settings | changes)

    def run(self, *arguments, **changes):
        result = self.attempt(*arguments, **changes)
        assert result.returncode == 0, result.stderr
        return result

    def refusal(self, *arguments, **changes):
        result = self.attempt(*arguments, **changes)
        assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
        return result.stderr

    def python(self, code, **changes):
        """Runs it with every model imported, but without opening the store."""
        return self.attempt("shell", "-c", textwrap.dedent(code), **changes)

    def read(self, expression, **changes):
        """Opens the store as any command does, and verifies its audit log."""
        code = f"""
            import json
            from ragchat.audit.log import verify
            from ragchat.startup import open_store
            open_store()
            verify()
            print(json.dumps({expression}))
        """
        result = self.python(code, **changes)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout.splitlines()[-1])

    def uploads(self):
        return sorted(file.read_bytes() for file in self.data.glob("uploads/" + "?" * 32))

    @contextmanager
    def serving(self):
        with ExitStack() as running:
            if self.settings["DATABASE_URL"]:
                running.enter_context(Process("worker", "--beat", **self.settings))
            yield running.enter_context(Server(**self.settings))


def contents(backup):
    """Each table's rows in no order, and a digest of each upload."""
    with ZipFile(backup) as archive:
        return {
            name: sorted(json.dumps(json.loads(row), sort_keys=True) for row in archive.open(name))
            if name.startswith("tables/")
            else hashlib.sha256(archive.read(name)).hexdigest()
            for name in archive.namelist()
            if name != "manifest.json"
        }


def altered(backup, target, member, change):
    with ZipFile(backup) as source, ZipFile(target, "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            archive.writestr(name, change(content) if name == member else content)
    return target
