import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from knowledge.parsers import isolation, parse
from knowledge.parsers.isolation import parse_isolated
from knowledge.parsers.types import Unreadable
from tests.sample_files import make_pdf

SLOW_MARKDOWN = b"- *a* b\n" * 500_000
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Needs /proc and memory caps.")


@pytest.fixture(autouse=True)
def no_children():
    isolation.stop_idle_children()
    yield
    isolation.stop_idle_children()


def next_child():
    assert parse_isolated("a.txt", b"ok").sections[0].text == "ok"
    return isolation._idle[-1].process


def test_results_and_errors_match_and_the_child_is_reused():
    child, data = next_child(), make_pdf(["café", "two"])
    assert parse_isolated("é.pdf", data) == parse("é.pdf", data)
    with pytest.raises(Unreadable, match="damaged"):
        parse_isolated("a.pdf", b"junk")
    assert next_child() is child


def test_threads_each_get_their_own_result():
    texts = [f"file {number}" for number in range(60)]
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda text: parse_isolated("a.txt", text.encode()), texts)
    assert [parsed.sections[0].text for parsed in results] == texts


def test_a_slow_file_is_stopped(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Unreadable, match="took longer"):
        patch.setattr(isolation, "MAX_SECONDS", 0.1)
        parse_isolated("a.md", SLOW_MARKDOWN)
    next_child()


@linux_only
def test_a_greedy_file_is_stopped(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Unreadable, match="needed more than"):
        patch.setattr(isolation, "MAX_MEMORY_BYTES", 150 * 2**20)
        parse_isolated("a.txt", b"a" * 80 * 2**20)
    next_child()


def test_a_crash_is_reported():
    child = next_child()

    def crash_while_busy(readline=child.stdout.readline):
        child.send_signal(signal.SIGSEGV)
        return readline()

    child.stdout.readline = crash_while_busy
    with pytest.raises(Unreadable, match="crashed"):
        parse_isolated("a.md", SLOW_MARKDOWN)
    next_child()


def test_a_child_that_died_while_idle_is_replaced():
    child = next_child()
    child.kill()
    child.wait()
    assert next_child() is not child


@linux_only
def test_the_child_ignores_the_environment_and_the_current_folder(monkeypatch, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
    monkeypatch.setenv("SOME_SECRET", "hunter2")
    assert b"hunter2" not in Path(f"/proc/{next_child().pid}/environ").read_bytes()


@pytest.mark.parametrize("lines", [100, 500_000])
def test_a_child_exits_quietly_when_its_parent_is_killed(lines):
    program = (
        "import os; from knowledge.parsers.isolation import _idle, parse_isolated;"
        "parse_isolated('a.txt', b'x');"
        "_idle[-1].process.stdout.readline = lambda: os.kill(os.getpid(), 9);"
        f"parse_isolated('a.md', b'- *a* b\\n' * {lines})"
    )
    # The child shares the pipe for errors, so this returns only when both have gone.
    parent = subprocess.run([sys.executable, "-c", program], stderr=subprocess.PIPE, timeout=8)
    assert (parent.returncode, parent.stderr) == (-signal.SIGKILL, b"")


def test_reading_text_loads_neither_django_nor_other_formats():
    program = (
        "import sys, knowledge.ingestion.splitting, knowledge.parsers.isolation as isolation;"
        "isolation.parse('a.txt', b'x');"
        "assert not {'django', 'pypdfium2', 'markdown_it', 'selectolax', 'xlrd'} "
        " & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
