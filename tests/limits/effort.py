"""Counts this thread's CPU time, which a busy machine hardly changes."""

import gc
import signal
import time


class _OutOfTime(BaseException):
    pass


def seconds_for(work, *arguments, at_most):
    """Infinite if the work had to be stopped."""

    def stop_if_late(*_):
        if time.thread_time() - started > at_most:  # the timer counts other threads too
            raise _OutOfTime

    gc.disable()  # one collection of all that the tests have loaded can take a second
    before, started = signal.signal(signal.SIGVTALRM, stop_if_late), time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, at_most, at_most)
        work(*arguments)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return time.thread_time() - started
    except _OutOfTime:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        gc.enable()


def repeated(start, part, end, length):
    return start + part * (length // len(part)) + end
