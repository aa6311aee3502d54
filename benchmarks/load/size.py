"""Installs ragchat into a new virtualenv, and adds up what that and the models take on disk."""

import subprocess
import tempfile
import venv
from pathlib import Path

from django.conf import settings

from benchmarks.load.site import CHECKOUT
from ragchat.inference.configured import embedder_name
from ragchat.inference.model_files import converted_model


def installed_size():
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True, symlinks=True)
        install = [Path(folder, "bin/pip"), "install", "--quiet", "-c", "constraints.txt", "."]
        subprocess.run(install, cwd=CHECKOUT, check=True)
        packages = _megabytes(Path(folder))
    models = sum(_megabytes(converted_model(n)) for n in (embedder_name(), settings.RERANKER))
    print(f"Installed: {packages:.0f} MB, and {models:.0f} MB of converted models")


def _megabytes(folder):
    return sum(file.lstat().st_blocks * 512 for file in folder.rglob("*")) / 1e6
