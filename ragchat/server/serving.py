"""Runs Daphne, and in the embedded profile a Celery worker and beat beside it."""

import asyncio
import gc
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

from celery.beat import Scheduler, Service
from celery.worker.state import active_requests
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from conversations.answering.running import interrupt_all
from conversations.operations.pulses import start_pulse
from ragchat.base import jobs
from ragchat.celery import app

# Threads share one copy of the embedder, which does its work outside the GIL.
WORKER_OPTIONS: dict[str, Any] = {
    "pool_cls": "threads",
    "concurrency": settings.WORKER_POOL,
    "without_heartbeat": True,
    "without_mingle": True,
    "without_gossip": True,
}


def claim_port(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise ImproperlyConfigured(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --host or --port."
        ) from None


def run_jobs_in_background() -> None:
    def work() -> None:
        app.WorkController(**WORKER_OPTIONS).start()

    app.loader.import_default_modules()
    start_pulse()
    threading.Thread(target=work, name="worker", daemon=True).start()
    run_schedule_in_background()


def run_schedule() -> None:
    Service(app, scheduler_cls=Scheduler).start()  # its usual one would keep a file


def run_schedule_in_background() -> None:
    threading.Thread(target=run_schedule, name="schedule", daemon=True).start()


def run_web(application: Any, listener: socket.socket, when_ready: Callable[[], None]) -> None:
    """Returns after SIGTERM or Ctrl-C, once every answer under way has been stored."""
    from ragchat.server.pacing import PacedServer

    # isort: split
    from twisted.internet import reactor as untyped_reactor
    from twisted.internet.defer import Deferred

    reactor: Any = untyped_reactor

    def before_shutdown() -> Deferred[None]:
        jobs.stopping.set()
        return Deferred.fromFuture(asyncio.ensure_future(interrupt_all()))

    reactor.addSystemEventTrigger("before", "shutdown", before_shutdown)
    host, port = listener.getsockname()[:2]
    listener.close()
    interface = host.replace(":", r"\:")
    endpoint = f"tcp:port={port}:interface={interface}:backlog=1024"

    def ready() -> None:
        # Or a frame over Daphne's size limit would cut the connection without saying why.
        server.ws_factory.failByDrop = False
        gc.freeze()  # or each full collection would stop everybody to walk the loaded code
        sys.setswitchinterval(0.001)  # behind a busy thread, a turn waits this long at each query
        when_ready()

    server = PacedServer(application, [endpoint], ready_callable=ready)
    server.run()


def end_process() -> NoReturn:
    """Gives jobs a moment to hand their work back. One deep in a parser is left to its lease."""
    deadline = time.monotonic() + 3
    while active_requests and time.monotonic() < deadline:
        time.sleep(0.05)
    sys.stdout.flush()
    os._exit(0)  # a plain exit would wait for the worker's threads
