"""An errand is the work that one person waits for, such as an answer, in whichever threads."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from queue import PriorityQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_BETWEEN_STEPS_SECONDS = 0.02
_HELD_UP_SECONDS = 0.2


@dataclass(frozen=True)
class Errand:
    since: float = field(default_factory=time.monotonic)
    vectors: dict[str, Future[Any]] = field(default_factory=dict, repr=False)  # by their text


_current: ContextVar[Errand | None] = ContextVar("errand", default=None)


def join_errand(errand: Errand) -> None:
    """For as long as the calling task lasts."""
    _current.set(errand)


def current_errand() -> Errand:
    return _current.get() or Errand()


def someone_waits() -> bool:
    return _current.get() is not None


class ErrandThreads(Executor):
    """Serves the oldest errand first. Taking steps in the order in which they come would move a
    crowd of questions along together, and all would wait as long as the last.

    Threads that share the GIL only slow each other, so just `lanes` of them work at once. The
    others join in while those are held up, as by a lock or a slow server.
    """

    def __init__(self, threads: int, name: str, lanes: int = 1) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._lanes = threading.Semaphore(lanes)
        self._lane_taken_at = 0.0
        self._queue: PriorityQueue[tuple[float, int, Callable[[], None]]] = PriorityQueue()
        self._arrivals = count()
        self._last_step_ended = 0.0

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        errand, future = current_errand(), Future[T]()
        step = partial(_carry_out, errand, partial(work, *args, **kwargs), future)
        self._queue.put((errand.since, next(self._arrivals), step))
        self._threads.submit(self._take_step)
        return future

    def wait_until_idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._is_busy() and time.monotonic() < deadline:
            time.sleep(_BETWEEN_STEPS_SECONDS)

    def _is_busy(self) -> bool:
        just_ended = time.monotonic() - self._last_step_ended < _BETWEEN_STEPS_SECONDS
        return bool(self._queue.unfinished_tasks) or just_ended

    def _take_step(self) -> None:
        has_lane = self._take_lane()
        self._queue.get()[-1]()
        self._last_step_ended = time.monotonic()
        self._queue.task_done()
        if has_lane:
            self._lanes.release()

    def _take_lane(self) -> bool:
        def patience() -> float:
            return max(self._lane_taken_at + _HELD_UP_SECONDS - time.monotonic(), 0)

        while not self._lanes.acquire(timeout=patience()):
            if not patience():
                return False
        self._lane_taken_at = time.monotonic()
        return True


def _carry_out(errand: Errand, work: Callable[[], T], future: Future[T]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    before = _current.set(errand)
    try:
        future.set_result(work())
    except BaseException as error:  # noqa: BLE001 (it is raised where the result is awaited)
        future.set_exception(error)
    finally:
        _current.reset(before)
