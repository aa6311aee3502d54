"""Uploads small documents one at a time to a real server, and waits until all are searchable."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.store import opened_store, options
from benchmarks.texts import TOPICS, Writer
from tests.support.clients import Client, expect
from tests.support.processes import Process, Server
from tests.support.services import wait_until


def main():
    parser = options(__doc__)
    parser.add_argument("--documents", type=int, default=200)
    asked = parser.parse_args()
    with opened_store(asked.profile), ExitStack() as running:
        from knowledge.models import Document, Passage
        from ragchat.accounts.tokens import issue_token
        from ragchat.accounts.users import add_user, new_user

        processes = [running.enter_context(Server())]
        if asked.profile == "server":
            worker = running.enter_context(Process("worker", "--beat"))
            processes.append(worker.wait_for_output("ready"))
        token = issue_token(add_user(new_user("uploader", None), "staff"), "benchmark")
        staff, writer = Client(processes[0], token), Writer(seed=3)
        texts = {
            f"REF-{1000 + n}": writer.text(n % TOPICS, writer.random.integers(100, 200))
            for n in range(asked.documents)
        }

        cpu, started = cpu_seconds(processes), time.perf_counter()
        for code, text in texts.items():
            expect(staff.upload(f"{code}.txt", f"{code} {text}"), 202)
        uploaded = time.perf_counter() - started
        wait_until(lambda: not Document.objects.filter(status="pending").exists(), 300)
        ready, cpu = time.perf_counter() - started, cpu_seconds(processes) - cpu

        found = sum(f"{code}.txt" in str(staff.search(code, k=3)) for code in texts)
        print(f"{asked.profile}, {len(texts)} documents, {Passage.objects.count()} passages")
        print(f"uploaded in {uploaded:.1f} s, searchable in {ready:.1f} s, {found} found by code")
        print(f"CPU of ragchat's server and worker {cpu:.1f} s, load {os.getloadavg()[0]:.1f}")


def cpu_seconds(processes):
    """0 on a system without /proc."""
    files = [Path(f"/proc/{each.process.pid}/stat") for each in processes]
    figures = [file.read_text().rpartition(")")[2].split() for file in files if file.exists()]
    return sum(int(each[11]) + int(each[12]) for each in figures) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    main()
