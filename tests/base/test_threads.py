import asyncio
import threading

import pytest

from ragchat.base import threads


def test_an_earlier_task_goes_first_although_it_asks_last(store, monkeypatch):
    monkeypatch.setattr(threads, "_compute_threads", threads._OldestFirst(1, "test"))
    done, free = [], threading.Event()

    async def ask(name, turns_to_wait):
        threads.keep_place()
        for _ in range(turns_to_wait):
            await asyncio.sleep(0)
        await threads.compute(done.append, name)

    async def crowd():
        busy = asyncio.create_task(threads.compute(free.wait))
        asked = [asyncio.create_task(ask(name, 30 - 10 * name)) for name in range(3)]
        for _ in range(50):
            await asyncio.sleep(0)
        free.set()
        await asyncio.gather(busy, *asked)

    asyncio.run(crowd())
    assert done == [0, 1, 2]


def test_an_error_reaches_whoever_waits(store):
    with pytest.raises(ZeroDivisionError):
        asyncio.run(threads.compute(divmod, 1, 0))
