"""The releases, installed from the git history, and what CHANGELOG.md says has changed since."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.support.processes import RAGCHAT

# Each is also named in a heading of CHANGELOG.md.
RELEASES = [
    "ab19676",
]

CHECKOUT = Path(__file__).parents[2]
PAGES_FOR_DEVELOPERS = {"architecture.md", "benchmarks.md"}


class Code:
    """An installed ragchat. As it is made here, today's."""

    def __init__(self, program=RAGCHAT, **environment):
        self.program, self.environment = program, environment


class Release(Code):
    def __init__(self, commit, folder):
        self.commit, self.source, self.installed = commit, folder / "source", folder / "installed"
        super().__init__(self.installed / "bin" / "ragchat", PYTHONPATH=str(self.installed))

    def install(self):
        self.source.mkdir()
        archive = _run("git", "-C", CHECKOUT, "archive", self.commit)
        _run("tar", "-x", "-C", self.source, input=archive)
        _pip("--no-deps", "--target", self.installed, self.source, *self._pins_not_met())
        return self

    def _pins_not_met(self):
        project = tomllib.loads((self.source / "pyproject.toml").read_text())["project"]
        pins = ["--constraint", self.source / "constraints.txt"]
        report = json.loads(_pip("--dry-run", "--report", "-", *pins, *project["dependencies"]))
        return ["{name}=={version}".format(**each["metadata"]) for each in report["install"]]

    def page(self, name):
        return (self.source / "docs" / name).read_text()

    @property
    def user_docs(self):
        pages = {page.name for page in self.source.glob("docs/*.md")} - PAGES_FOR_DEVELOPERS
        return "\n".join([(self.source / "README.md").read_text(), *map(self.page, sorted(pages))])

    def unannounced(self, changes):
        """Takes (where, name) pairs. An entry announces a name by having it alone in backticks."""
        changelog = (CHECKOUT / "CHANGELOG.md").read_text()
        since, _ = re.split(rf"(?m)^## .*\b{self.commit}\b", changelog)
        announced = code_in(since)
        return sorted({f"{where}: {name}" for where, name in changes if name not in announced})


def is_in_history(commit):
    asked = ["git", "-C", CHECKOUT, "cat-file", "-e", f"{commit}^{{commit}}"]
    return subprocess.run(asked, capture_output=True).returncode == 0


def code_in(markdown):
    """What stands in backticks, and each line of the fenced blocks."""
    parts = re.split(r"(?m)^```.*$", markdown)
    spans = re.findall(r"`([^`]+)`", "".join(parts[::2]))
    return [" ".join(each.split()) for each in spans + "".join(parts[1::2]).splitlines()]


def _pip(*arguments):
    quietly = ["--quiet", "--disable-pip-version-check"]
    return _run(sys.executable, "-m", "pip", "install", *quietly, *arguments)


def _run(*command, input=None):
    result = subprocess.run(command, input=input, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout
