import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from conversations.memory import yielding
from conversations.memory.yielding import between_answers
from tests.scripted_model import Reply
from tests.support.assisting import calling
from tests.support.services import wait_until


@pytest.fixture
def answer(asker, model, shop):
    """Begins an answer in the server's process, and returns what ends it."""
    release = threading.Event()
    model.default = Reply(["Use", " the form."], hold=release, hold_after=1)
    with asker.socket(asker.start()) as socket:

        def begin():
            socket.send("ask", content="How do I start a return?")
            socket.until("delta")
            return release.set

        yield begin
        release.set()
        socket.until("done")


@pytest.fixture
def job():
    with ThreadPoolExecutor(1) as thread:
        yield lambda request: thread.submit(between_answers, request, lambda: True)


def test_a_request_is_withdrawn_when_an_answer_begins_and_made_again_after_it(
    answer, job, monkeypatch
):
    events, looks = [], Mock(wraps=yielding._is_answering)
    monkeypatch.setattr(yielding, "_is_answering", looks)

    async def request():
        events.append("made")
        try:
            await asyncio.sleep(20 if len(events) == 1 else 0)
        except asyncio.CancelledError:
            events.append("withdrawn")
            raise
        return "a summary"

    result = job(request)
    wait_until(lambda: events)
    end = answer()
    wait_until(lambda: "withdrawn" in events)
    looks.reset_mock()
    wait_until(lambda: looks.call_count > 2)
    assert events == ["made", "withdrawn"]
    end()
    assert (result.result(20), events) == ("a summary", ["made", "withdrawn", "made"])


def test_answers_that_never_stop_delay_only_the_first_request(answer, job, monkeypatch):
    monkeypatch.setattr(yielding, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(yielding, "_busy_since", None)
    answer()

    async def now():
        return time.monotonic()

    started = time.monotonic()
    first, second = (job(now).result(20) for _ in range(2))
    assert first - started >= 1 > second - first


def test_an_answer_that_waits_for_approval_delays_nothing(
    asker, model, setup, weather, job, monkeypatch
):
    monkeypatch.setattr(yielding, "_busy_since", None)
    model.script(calling("weather__forecast", {"city": "Leeds"}))
    with asker.socket(asker.start(assistant=setup.with_tools(weather[0]))) as socket:
        socket.send("ask", content="What will the weather be in Leeds?")
        socket.until("steps")
        try:
            assert job(lambda: asyncio.sleep(0, "a summary")).result(10) == "a summary"
        finally:
            socket.send("stop")
            socket.until("done")
