"""Kills or freezes processes during chat, sync, import and erasure, and then checks the store.

`--freeze` needs the server profile. It stops each process in turn, and then fails Redis over.
"""

import random
import signal
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import redis

from benchmarks.store import opened_store, options
from tests.scripted_model import Reply, ScriptedModel
from tests.support.processes import Process, Server
from tests.support.services import free_port, wait_until

FROZEN_SECONDS = 14  # longer than a lease, and than a transaction may idle


def main():
    parser = options(__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--freeze", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    # Below the range from which clients get theirs, or one could take it during a restart.
    parser.add_argument("--port", type=int, default=18470)
    asked, model = parser.parse_args(), ScriptedModel().start()
    model.default = Reply([f"{n} " for n in range(20)], delay=0.02)
    with ExitStack() as running:
        folder = running.enter_context(tempfile.TemporaryDirectory())
        chosen = {"OPENAI_BASE_URL": model.url, "RAGCHAT_LEASE_SECONDS": "4"}
        running.enter_context(opened_store(asked.profile, RAGCHAT_SOURCE_ROOTS=folder, **chosen))
        from benchmarks.faults.work import Work
        from tests.support.remembering import noting

        model.reader = noting({})
        count = 2 if asked.profile == "server" else 0
        workers = [running.enter_context(Process("worker", "--beat")) for _ in range(count)]
        webs = [running.enter_context(Server(asked.port + n)) for n in range(count or 1)]
        for worker in workers:
            worker.wait_for_output("ready")
        chance = random.Random(asked.seed)
        with Work(webs, Path(folder), chance) as work:
            (freeze if asked.freeze else kill)(work, [*webs, *workers], asked.rounds, chance)
        for line in work.report():
            print(line)
        ended = sum(each.process.poll() is not None for each in (*webs, *workers))
        print(f"Processes that ended by themselves: {ended}")


def kill(work, processes, rounds, chance):
    for _ in range(rounds):
        time.sleep(chance.uniform(0.2, 3))
        victim = chance.choice(processes)
        starts = victim.output.count("is ready")
        victim.kill()
        victim.start()
        if not isinstance(victim, Server):
            wait_until(lambda each=victim, n=starts: each.output.count("is ready") > n, 120)


def freeze(work, processes, rounds, chance):
    from django.conf import settings

    for _, victim in zip(range(rounds), cycle(processes)):
        time.sleep(chance.uniform(0.5, 2))
        victim.process.send_signal(signal.SIGSTOP)
        try:
            print(f"{type(victim).__name__} frozen: {work.answer_times(FROZEN_SECONDS, victim)}")
        finally:
            victim.process.send_signal(signal.SIGCONT)
    server = redis.Redis.from_url(settings.REDIS_URL)
    server.replicaof("127.0.0.1", free_port())
    print(f"Redis a replica: {work.answer_times(5)}")
    server.replicaof("NO", "ONE")
    server.flushall()
    print(f"Redis back, and empty: {work.answer_times(5)}")


if __name__ == "__main__":
    main()
