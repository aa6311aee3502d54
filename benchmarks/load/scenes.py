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
    await asyncio.sleep(6)  # past the first sweeps
    print(f"Started in {site.start_seconds:.1f} s; idle at {site.megabytes():.0f} MB")


async def alone(site, asked):
    people = await site.people(asked.rounds)
    with _measured(site, "One client, a model with no delay") as outcomes:
        for person in people:
            for _ in range(QUESTIONS_A_CONVERSATION):
                await asyncio.sleep(0.25)
                outcomes.append(await person.ask_next())


async def burst(site, asked):
    people = await site.people(50)
    site.pace(TOKEN_MILLISECONDS)
    with _measured(site, f"{len(people)} questions at once") as outcomes:
        for _ in range(asked.rounds):
            outcomes += await asyncio.gather(*(person.ask_next() for person in people))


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
    for rate in (2, 3, 4, 5, *range(6, 40, 2)):
        with _measured(site, f"{rate} questions a second") as outcomes:
            outcomes += await keep_asking(people, len(people) / rate, asyncio.sleep(20))
        backlog = await asyncio.to_thread(site.memory_backlog)
        print(f"  conversations waiting for memory work: {backlog}")
        if np.percentile([each.milliseconds for each in outcomes], 99) > 1000:
            break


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


@contextmanager
def _measured(site, title):
    outcomes, cpu = [], site.cpu_seconds()
    yield outcomes
    cpu = 1000 * (site.cpu_seconds() - cpu) / len(outcomes)
    errors = dict(Counter(each.error for each in outcomes if each.error)) or "none"
    print(f"{title}: {cpu:.0f} ms of CPU a question, load {os.getloadavg()[0]:.1f}")
    for kind, wanted in {"all": (True, False), "first": (True,), "follow-up": (False,)}.items():
        if waits := [each.milliseconds for each in outcomes if each.is_first in wanted]:
            shown = ", ".join(f"p{n} {np.percentile(waits, n):.0f}" for n in (50, 95, 99))
            print(f"  {kind}: {len(waits)} questions, first token in ms: {shown}")
    print(f"  errors: {errors}", flush=True)
