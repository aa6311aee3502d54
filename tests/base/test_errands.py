import asyncio
import threading
import time

import pytest

from ragchat.base import threads
from ragchat.base.errands import Errand, ErrandThreads, join_errand, someone_waits
from ragchat.base.threads import compute, give_way


def test_the_oldest_errand_goes_first_whenever_its_step_came():
    pool, release, order = ErrandThreads(1, "test"), threading.Event(), []

    async def errand(name, delay):
        join_errand(Errand())
        await asyncio.sleep(delay)
        await asyncio.wrap_future(pool.submit(order.append, name))

    async def crowd():
        pool.submit(release.wait)
        asyncio.get_running_loop().call_later(0.2, release.set)
        await asyncio.gather(errand("first", 0.06), errand("second", 0.03), errand("third", 0))

    asyncio.run(crowd())
    assert order == ["first", "second", "third"]


def test_quick_steps_keep_to_their_lane_and_pass_one_that_is_held_up():
    pool, release, working = ErrandThreads(4, "test", lanes=1), threading.Event(), []

    def step():
        working.append(None)
        time.sleep(0.002)
        company = len(working)
        working.pop()
        return company

    assert {each.result(10) for each in [pool.submit(step) for _ in range(12)]} == {1}
    held_up = pool.submit(release.wait, 30)
    assert pool.submit(step).result(10) == 1
    assert not held_up.done()
    release.set()


def test_a_cancelled_step_is_skipped_and_a_failure_reaches_its_caller():
    pool, release, done = ErrandThreads(1, "test"), threading.Event(), []
    pool.submit(release.wait)
    assert pool.submit(done.append, "cancelled").cancel()
    failing = pool.submit(int, "not a number")
    release.set()
    with pytest.raises(ValueError, match="not a number"):
        failing.result(10)
    assert done == []
    assert pool.submit(someone_waits).result(10)
    assert not someone_waits()


@pytest.mark.parametrize(("patience", "outlasts_the_question"), [(30, True), (0.05, False)])
def test_a_job_gives_way_to_a_question_but_not_for_ever(
    monkeypatch, patience, outlasts_the_question
):
    monkeypatch.setattr(threads, "GIVE_WAY_SECONDS", patience)

    async def both():
        question = asyncio.create_task(compute(time.sleep, 0.6))
        await asyncio.sleep(0)
        await asyncio.to_thread(give_way)
        return question.done()

    assert asyncio.run(both()) == outlasts_the_question
