"""Installed copies, run away from the checkout. Building one fetches the build backend."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.packaging.checks import CHECKOUT, check_upload_is_cited
from tests.support.browsing import visitor
from tests.support.processes import Server

PACKAGES = ["conversations", "knowledge", "ragchat"]
PIP = [sys.executable, "-m", "pip"]


def run(*command, cwd):
    # Under a Git hook, GIT_DIR and its kin would point at the developer's own repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env["GIT_CONFIG_GLOBAL"] = os.devnull
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def wheel(tmp_path):
    run(*PIP, "wheel", "--no-deps", CHECKOUT, cwd=tmp_path)
    return next(tmp_path.glob("*.whl"))


@pytest.fixture
def git_url(tmp_path, find_program):
    """Of the working tree, so that it tests uncommitted work and needs no history."""
    git, source = find_program("git"), tmp_path / "source"
    shutil.copytree(CHECKOUT, source, ignore=_hidden_or_private)
    run(git, "init", cwd=source)
    run(git, "add", ".", cwd=source)
    run(git, "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m.", cwd=source)
    return f"git+{source.as_uri()}"


def _hidden_or_private(folder, names):
    if Path(folder) != CHECKOUT:
        return ["__pycache__"]
    return [name for name in names if name == "data" or (name[0] == "." and name != ".gitignore")]


@pytest.mark.parametrize("source", ["wheel", "git_url"])
@pytest.mark.slow
def test_an_installed_copy_serves_on_its_own(source, request, tmp_path):
    home, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    elsewhere.mkdir()
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    requirement = request.getfixturevalue(source)
    run(*PIP, "--python", python, "install", "--no-deps", requirement, cwd=elsewhere)

    [site] = home.glob("lib/*/site-packages")
    assert sorted(p.name for p in site.iterdir() if p.suffix != ".dist-info") == PACKAGES

    # Python does not follow the .pth files of a folder named in one, which leaves the checkout out.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = f"for name in {PACKAGES}: print(__import__(name).__path__[0])"
    assert run(python, "-c", where, cwd=elsewhere).splitlines() == [str(site / p) for p in PACKAGES]

    settings = {
        "program": home / "bin" / "ragchat",
        "cwd": elsewhere,
        "RAGCHAT_DATA_DIR": str(elsewhere / "data"),
    }
    with Server(**settings) as server, visitor(server) as browser:
        page = browser.get("/sign-in/")
        assert page.status_code == 200
        assert 'name="password"' in page.text
        files = re.findall(r'"(/static/[^"#]+)', page.text)
        assert files
        assert [file for file in files if browser.get(file).status_code != 200] == []
        check_upload_is_cited(server, **settings)


def test_make_prefers_a_python_that_the_pins_have_wheels_for():
    tried = re.search(r"^PYTHON \?= (.*)", (CHECKOUT / "Makefile").read_text(), re.M)[1].split()
    assert sorted(tried[:4]) == [f"python3.{minor}" for minor in range(11, 15)]
