"""Puts one load on a release and then on this checkout, and prints the ratios.

Other options go to `benchmarks.load`.
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.load.size import installed_megabytes
from tests.promises.releases import CHECKOUT, RELEASES, Release

_SIZE = "Installed, without the models, MB"
_SCENES = ["idle", "alone", "burst", "saturation", "history"]


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--release", default=RELEASES[0], help="a commit")
    parser.add_argument("--size", action="store_true", help="also install each afresh")
    asked, passed_on = parser.parse_known_args()
    # As installing compiles the release, so that neither has to at each start.
    for package in ("ragchat", "conversations", "knowledge"):
        compileall.compile_dir(CHECKOUT / package, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        release = Release(asked.release, Path(name)).install()
        before = _measure(release.installed, passed_on, Path(name, "before.json"))
        now = _measure(CHECKOUT, passed_on, Path(name, "now.json"))
        if asked.size:
            before[_SIZE], now[_SIZE] = map(installed_megabytes, (release.source, CHECKOUT))
    print(f"\n| | {asked.release} | Now | Ratio |\n|---|---|---|---|")
    for name, figure in now.items():
        ratio = f"{figure / before[name]:.2f}" if before[name] else ""
        print(f"| {name} | {before[name]:.4g} | {figure:.4g} | {ratio} |")


def _measure(product, options, figures):
    # With -P the product is found where PYTHONPATH says, and not in the current folder.
    command = [sys.executable, "-P", "-m", "benchmarks.load", "--only", *_SCENES, *options]
    path = os.pathsep.join(map(str, [product, CHECKOUT]))
    subprocess.run(
        [*command, "--figures", figures], env=os.environ | {"PYTHONPATH": path}, check=True
    )
    return json.loads(figures.read_text())


if __name__ == "__main__":
    main()
