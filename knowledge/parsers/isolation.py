"""Parses in a child process, so that a bad file cannot crash, hang or bloat the server."""

import atexit
import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from knowledge.parsers import check_supported, parse, picture_in, progress
from knowledge.parsers.types import AllHidden, Parsed, Section, Unreadable

MAX_SECONDS = 300.0  # Starts again with each page that text recognition reads.
MAX_OCR_SECONDS = 2 * 3600.0
MAX_MEMORY_BYTES = 2 * 2**30

_OUT_OF_MEMORY_STATUS = 12
_MAX_IDLE_CHILDREN = 2
# Python seldom gives memory back, so a child that has handled more than this is not kept.
_LARGE_BYTES = 5 * 2**20
# Only what an interpreter and Tesseract may need in order to start. The rest can hold secrets.
_INHERITED_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PATH", "TESSDATA_PREFIX")
_CHILD_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def parse_isolated(
    filename: str, data: bytes, on_progress: progress.Listener | None = None
) -> Parsed:
    """Like `parse`, under the caps above. Calls made at the same time get a child each.

    `on_progress` is called as scanned pages are read, and can stop the work by raising.
    """
    reply = _ask("text", filename, data, on_progress)
    sections = tuple(Section(*fields) for fields in reply["sections"])
    return Parsed(sections, reply["title"], reply["warning"], tuple(reply["hidden"]))


def picture_isolated(filename: str, data: bytes) -> bytes:
    """Like `picture_in`, under the same caps."""
    return b64decode(_ask("picture", filename, data, None)["picture"])


def _ask(wanted: str, filename: str, data: bytes, on_progress: progress.Listener | None) -> Any:
    check_supported(filename, len(data))
    child = _take_child()
    try:
        line = child.ask(wanted, filename, data, on_progress)
    except BaseException:
        child.stop()
        raise
    if max(len(data), len(line)) < _LARGE_BYTES and len(_idle) < _MAX_IDLE_CHILDREN:
        _idle.append(child)
    else:
        child.stop()
    reply = json.loads(line)
    if "unreadable" in reply:
        raise (AllHidden if reply["all_hidden"] else Unreadable)(reply["unreadable"])
    return reply


@atexit.register
def stop_idle_children() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().stop()


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-c", _CHILD_PROGRAM, *_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            env={name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ},
            # Ctrl-C is for the parent, and must not look like a bad file. Not a new session, since
            # Linux can share the CPU equally among those, whatever Tesseract's priority.
            process_group=0,
        )

    def ask(
        self, wanted: str, filename: str, data: bytes, on_progress: progress.Listener | None
    ) -> bytes:
        """Returns one line of JSON. Not pickle, because a file may have subverted the child."""
        assert self.process.stdin and self.process.stdout
        request = [wanted, filename, len(data), MAX_SECONDS, MAX_MEMORY_BYTES]
        deadline, furthest = time.monotonic() + MAX_OCR_SECONDS, 0.0
        with self._backstop(), suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.write(data)
            self.process.stdin.flush()
        while True:
            with self._backstop():
                line: bytes = self.process.stdout.readline()
                if not line.endswith(b"\n"):
                    raise Unreadable(_cause_of_death(self.process.wait()))
            if line.startswith(b"{"):
                return line
            if time.monotonic() > deadline:
                raise Unreadable(
                    f"Text recognition (OCR) took longer than {MAX_OCR_SECONDS / 3600:g} hours. "
                    "Split the file into smaller files."
                )
            # Each scan inside a file counts from nothing.
            furthest = min(1.0, max(furthest, float(line)))
            if on_progress:
                on_progress(furthest)

    @contextmanager
    def _backstop(self) -> Iterator[None]:
        """The child times itself. This is for one that has frozen altogether."""
        timer = threading.Timer(MAX_SECONDS + 10, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def stop(self) -> None:
        # The whole group, to take Tesseract too. macOS refuses if all of it has already ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        # Leaving the block closes the pipes and reaps the process.
        with suppress(BrokenPipeError), self.process:
            pass


# A deque's append and pop are atomic, so threads need no lock to share it.
_idle: deque[_Child] = deque()
# A forked worker must not talk to its parent's children.
os.register_at_fork(after_in_child=_idle.clear)


def _take_child() -> _Child:
    while True:
        try:
            child = _idle.pop()
        except IndexError:
            return _Child()
        if child.process.poll() is None:
            return child
        child.stop()


def _import_path() -> list[str]:
    """This process's import path, less the folder that it happens to be running in."""
    root = Path(__file__).resolve().parents[2]
    folders = [Path(entry) for entry in sys.path if Path(entry).is_absolute()]
    with suppress(FileNotFoundError):
        here = Path.cwd()
        folders = [folder for folder in folders if folder != here or folder == root]
    return [str(folder) for folder in (*folders, root)]


def _cause_of_death(status: int) -> str:
    if status == -signal.SIGALRM:
        return (
            f"Reading the file took longer than {MAX_SECONDS:g} seconds. "
            "Split it into smaller files."
        )
    if status == _OUT_OF_MEMORY_STATUS:
        return (
            f"Reading the file needed more than {MAX_MEMORY_BYTES // 2**20} MB of memory. "
            "Split it into smaller files."
        )
    # Native libraries abort when memory is refused, which looks the same as any other crash.
    return (
        "The reader crashed on this file, which may be damaged or need too much memory. "
        "Save a fresh copy, or split it into smaller files."
    )


def serve() -> None:
    """The child's side: parses one file after another from standard input."""
    requests = sys.stdin.buffer
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not be taken for a reply.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the document.
    # The default action ends the process even inside native code, but a parent can pass on another.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    for request in requests:
        wanted, filename, size, seconds, memory = json.loads(request)
        _cap_memory(memory)
        progress.listener.set(partial(_send_progress, replies, seconds))
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            _send(replies, _reply(wanted, filename, requests.read(size)))
        except MemoryError:
            os._exit(_OUT_OF_MEMORY_STATUS)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _send_progress(replies: BinaryIO, seconds: float, share: float) -> None:
    signal.setitimer(signal.ITIMER_REAL, seconds)
    _send(replies, b"%f" % share)


def _send(replies: BinaryIO, line: bytes) -> None:
    try:
        replies.writelines([line, b"\n"])
        replies.flush()
    except BrokenPipeError:  # The parent was killed, which is no fault to log.
        os._exit(0)


def _reply(wanted: str, filename: str, data: bytes) -> bytes:
    try:
        if wanted == "picture":
            return json.dumps({"picture": b64encode(picture_in(filename, data)).decode()}).encode()
        parsed = parse(filename, data)
    except Unreadable as error:
        return json.dumps(
            {"unreadable": str(error), "all_hidden": isinstance(error, AllHidden)}
        ).encode()
    sections = [(section.text, section.heading, section.page) for section in parsed.sections]
    reply = vars(parsed) | {"sections": sections}
    return json.dumps(reply, ensure_ascii=False).encode()


def _cap_memory(limit: int) -> None:
    # Refused on macOS, and where the system has already set a lower cap.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _exit_with_parent(parent: int) -> None:
    # The end of standard input says the same, but goes unnoticed in the middle of a file.
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(os.getpid(), signal.SIGKILL)
