"""Celery's tasks, run when a test asks for them. Until then a job waits, as for a busy worker."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

from celery import current_app
from celery.signals import before_task_publish
from django.apps import apps
from django.db import close_old_connections

_sent = deque()
_worker = ThreadPoolExecutor(1, "worker")


def drain():
    """Runs the tasks that were sent to the broker, and those that they send, until none is left."""
    start_draining().result()


def start_draining():
    """For a test that acts while a job runs. Returns a future."""
    return _worker.submit(_work)


def sweep():
    """Runs every task on beat's schedule once, and drains."""
    for entry in current_app.conf.beat_schedule.values():
        _sent.append((entry["task"], entry.get("args", ()), entry.get("kwargs", {})))
    drain()


def forget():
    _sent.clear()
    drain()  # waits for one that is running


@before_task_publish.connect
def _note(sender, body, **_):
    arguments, options, _ = body
    _sent.append((sender, arguments, options))


def _work():
    while _sent:
        name, arguments, options = _sent.popleft()
        try:
            if name.endswith("work_on_memory"):  # as if the pause for a batch were over
                waiting = apps.get_model("memory.MemoryJob").objects.filter(attempts=0)
                waiting.update(lease_until=None)
            current_app.tasks[name](*arguments, **options)
        finally:
            close_old_connections()
