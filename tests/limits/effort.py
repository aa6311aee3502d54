"""Counts CPU time, which a busy machine hardly changes."""

import signal
import time


class _OutOfTime(BaseException):
    pass


def seconds_for(work, *arguments, at_most):
    """Infinite if the work had to be stopped."""

    def stop(*_):
        raise _OutOfTime

    before, started = signal.signal(signal.SIGVTALRM, stop), time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, at_most)
        work(*arguments)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return time.thread_time() - started
    except _OutOfTime:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def repeated(start, part, end, length):
    return start + part * (length // len(part)) + end
