"""The process that `isolation` starts. It parses one file after another from standard input."""

import json
import os
import resource
import signal
import sys
import threading
import time
from contextlib import suppress

from knowledge.parsers import parse
from knowledge.parsers.isolation import OUT_OF_MEMORY_STATUS
from knowledge.parsers.types import Unreadable


def serve() -> None:
    requests = sys.stdin.buffer
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not be taken for a reply.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the document.
    # The default action ends the process even inside native code, but a parent can pass on another.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    for request in requests:
        filename, size, seconds, memory = json.loads(request)
        _cap_memory(memory)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            replies.write(_reply(filename, requests.read(size)))
        except MemoryError:
            os._exit(OUT_OF_MEMORY_STATUS)
        signal.setitimer(signal.ITIMER_REAL, 0)
        replies.write(b"\n")
        replies.flush()


def _reply(filename: str, data: bytes) -> bytes:
    try:
        parsed = parse(filename, data)
    except Unreadable as error:
        return json.dumps({"unreadable": str(error)}).encode()
    sections = [(section.text, section.heading, section.page) for section in parsed.sections]
    reply = {"sections": sections, "title": parsed.title, "warning": parsed.warning}
    return json.dumps(reply, ensure_ascii=False).encode()


def _cap_memory(limit: int) -> None:
    # Refused on macOS, and where the system has already set a lower cap.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _exit_with_parent(parent: int) -> None:
    # The end of standard input says the same, but goes unnoticed in the middle of a file.
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)
