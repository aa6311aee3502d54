"""The `ragchat` command, run as its users run it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2

from tests.support.services import free_port, wait_until

RAGCHAT = Path(sys.executable).parent / "ragchat"


def run_ragchat(*arguments, stdin="", program=RAGCHAT, cwd=None, **settings):
    return subprocess.run(
        [program, *map(str, arguments)],
        input=stdin,
        env=os.environ | settings,
        cwd=cwd or os.environ["TEST_SCRATCH"],
        capture_output=True,
        text=True,
        timeout=180,
    )


class Process:
    def __init__(self, *arguments, program=RAGCHAT, cwd=None, **settings):
        self._command = [program, *map(str, arguments)]
        self._options = {"env": os.environ | settings, "cwd": cwd or os.environ["TEST_SCRATCH"]}
        self._log = Path(tempfile.mkstemp(suffix=".log", dir=os.environ["TEST_SCRATCH"])[1])

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)
        return self

    @property
    def output(self):
        return self._log.read_text()

    def wait_for_output(self, text):
        wait_until(lambda: self._is_running() and text in self.output, 120, repr(text))
        return self

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(20)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _is_running(self):
        assert self.process.poll() is None, f"it ended:\n{self.output}"
        return True

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()


class Server(Process):
    def __init__(self, port=None, **settings):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__("serve", "--port", self.port, **settings)

    def start(self):
        super().start()
        wait_until(lambda: self._is_running() and self._is_healthy(), 120, "the server")
        return self

    def _is_healthy(self):
        try:
            return httpx2.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        except httpx2.TransportError:
            return False
