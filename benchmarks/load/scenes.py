"""The ways in which the site is loaded. Each prints what it measured."""

import asyncio
import os
import time
from collections import Counter
from contextlib import contextmanager, suppress
from random import Random

import numpy as np

from benchmarks.load.handbook import QUESTIONS_A_CONVERSATION
from benchmarks.texts import TOPICS, Writer

TOKEN_MILLISECONDS = 20
_CONVERSATIONS = 100
_SECONDS_BETWEEN_QUESTIONS = 20


async def idle(site, asked):
    site.server.stop()
    started = time.perf_counter()
    site.server.start()
    site.note("Start, s", time.perf_counter() - started)
    await asyncio.sleep(6)  # past the first sweeps
    site.note("Idle memory, MB", site.megabytes())


async def alone(site, asked):
    people = await _past_the_first_question(site, asked.rounds)
    with _measured(site, "One client, a model with no delay") as outcomes:
        for person in people:
            for _ in range(QUESTIONS_A_CONVERSATION - 1):
                await asyncio.sleep(0.25)
                outcomes.append(await person.ask_next())
    site.note("First token of a follow-up for one client, p50 in ms", _percentile(outcomes, 50))


async def burst(site, asked):
    people = await _past_the_first_question(site, 50)
    site.pace(TOKEN_MILLISECONDS)
    figure = "CPU of a follow-up with its streaming and background work, ms"
    with _measured(site, f"{len(people)} questions at once", figure) as outcomes:
        for _ in range(min(asked.rounds, QUESTIONS_A_CONVERSATION - 1)):
            outcomes += await asyncio.gather(*(person.ask_next() for person in people))
        await site.settled()
    site.note("First token of a follow-up for fifty at once, p50 in ms", _percentile(outcomes, 50))


async def _past_the_first_question(site, count):
    people = await site.people(count)
    await asyncio.gather(*(person.ask_next() for person in people))
    await site.settled()
    return people


async def steady(site, asked):
    people = await site.people(_CONVERSATIONS)
    site.pace(TOKEN_MILLISECONDS)
    sizes = []

    async def watch_memory():
        for _ in range(10):
            await asyncio.sleep(asked.seconds / 10)
            sizes.append(f"{site.megabytes():.0f}")

    with _measured(site, f"{len(people)} conversations for {asked.seconds} s") as outcomes:
        outcomes += await keep_asking(people, _SECONDS_BETWEEN_QUESTIONS, watch_memory())
    print(f"  MB at each tenth of the time: {' '.join(sizes)}")


async def lasting(site, asked):
    """Memory over many answers, as fast as four people can get them."""
    people, sizes = await site.people(4), []
    with _measured(site, f"{asked.answers} answers") as outcomes:
        for tenth in range(1, 11):
            while len(outcomes) < asked.answers * tenth / 10:
                outcomes += await asyncio.gather(*(person.ask_next() for person in people))
            sizes.append(f"{site.megabytes():.0f}")
    print(f"  MB at each tenth: {' '.join(sizes)}")


async def saturation(site, asked):
    people = await site.people(_CONVERSATIONS)
    site.pace(TOKEN_MILLISECONDS)
    held = 0
    for rate in (4, 6, 8, 10, 12, 14, 16, 18, 22, 26, 30, 35, 40):
        with _measured(site, f"{rate} questions a second") as outcomes:
            outcomes += await keep_asking(people, len(people) / rate, asyncio.sleep(asked.step))
        backlog = await asyncio.to_thread(site.memory_backlog)
        print(f"  conversations waiting for memory work: {backlog}")
        if _percentile(outcomes, 99) > 1000 or any(each.error for each in outcomes):
            break
        held = rate
    site.note("Questions a second held with p99 under 1 s", held)


async def ingesting(site, asked):
    people, writer = await site.people(_CONVERSATIONS), Writer(seed=4)
    site.pace(TOKEN_MILLISECONDS)
    texts = {
        f"report-{n}.md": "\n\n".join(
            f"## Part {part}\n\n{writer.text(n % TOPICS, 130)}" for part in range(50)
        )
        for n in range(asked.passages // 50)
    }
    started, work = time.perf_counter(), asyncio.create_task(asyncio.to_thread(site.ingest, texts))
    with _measured(site, f"{len(people)} conversations during ingestion") as outcomes:
        outcomes += await keep_asking(people, _SECONDS_BETWEEN_QUESTIONS, work)
    took = time.perf_counter() - started
    print(f"  {work.result()} passages in {took:.0f} s; then {site.megabytes():.0f} MB")


async def history(site, asked):
    from benchmarks.load.history import time_long_histories  # only once the store is open

    await asyncio.to_thread(time_long_histories, site, asked.turns)


async def keep_asking(people, interval, until):
    """Each keeps to a timetable from a random start, so a slow server gets no fewer questions."""
    outcomes, random, loop = [], Random(3), asyncio.get_running_loop()
    over = asyncio.Event()

    async def converse(person, due):
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(due):
                    await over.wait()
                    return
            outcomes.append(await person.ask_next())
            due += interval

    async with asyncio.TaskGroup() as group:
        for person in people:
            group.create_task(converse(person, loop.time() + random.uniform(0, interval)))
        await until
        over.set()
    return outcomes


def _percentile(outcomes, n):
    return np.percentile([each.milliseconds for each in outcomes], n)


@contextmanager
def _measured(site, title, cpu_figure=""):
    outcomes, before = [], site.cpu_by_part()
    yield outcomes
    parts = {k: 1000 * (v - before[k]) / len(outcomes) for k, v in site.cpu_by_part().items()}
    cpu = parts["web"] + parts["worker"]
    errors = dict(Counter(each.error for each in outcomes if each.error)) or "none"
    print(f"{title}: {cpu:.0f} ms of CPU a question, load {os.getloadavg()[0]:.1f}")
    print(f"  by part: {', '.join(f'{name} {ms:.0f}' for name, ms in parts.items())}")
    for kind, wanted in {"all": (True, False), "first": (True,), "follow-up": (False,)}.items():
        if waits := [each.milliseconds for each in outcomes if each.is_first in wanted]:
            shown = ", ".join(f"p{n} {np.percentile(waits, n):.0f}" for n in (50, 95, 99))
            print(f"  {kind}: {len(waits)} questions, first token in ms: {shown}")
    print(f"  errors: {errors}", flush=True)
    if cpu_figure:
        site.note(cpu_figure, cpu)
