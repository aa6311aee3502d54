"""Each benchmark, at a tiny size, still runs against the product."""

import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ingestion --documents 3", r"3 found by code"),
        ("search --passages 400 --questions 1", r"everything .* 100% +1\.000"),
        ("recall --turns 50 --questions 2", r"\n +50 +\d"),
        ("dashboard --traces 200 --to-count 100", r"metrics"),
        ("syncing --files 3", r"again: .* 0 parsed"),
        ("scans --pages 1 --people 2 --idle-seconds 2", r"1 pages: "),
        ("dictation --model openai/whisper-tiny --questions 1 --seconds 0", r"Audio in 0 of"),
        ("limits --only REST", r"REST, 25 MB +413 "),
        ("languages", r"\nEnglish +8 +[678] "),
    ],
)
def test_a_benchmark_runs(command, expected):
    done = subprocess.run(
        [sys.executable, "-m", *f"benchmarks.{command}".split()],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert re.search(expected, done.stdout), done.stdout + done.stderr
