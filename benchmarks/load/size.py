"""Installs ragchat into a new virtualenv, and adds up what that takes on disk."""

import subprocess
import tempfile
import venv
from pathlib import Path


def installed_megabytes(source):
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True, symlinks=True)
        install = [Path(folder, "bin/pip"), "install", "--quiet", "-c", "constraints.txt", "."]
        subprocess.run(install, cwd=source, check=True)
        return sum(file.lstat().st_blocks * 512 for file in Path(folder).rglob("*")) / 1e6
