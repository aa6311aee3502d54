"""Times export and erasure on a real server, while another person keeps asking questions.

    python -m benchmarks.governance [--profile server] [--turns 10000 100000] [--only export]

Memory and processor time are read from /proc, so this needs Linux.
"""

import io
import json
import os
import random
import re
import statistics
import tempfile
import threading
import time
import zipfile
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.store import opened_store, options
from tests.support import shop
from tests.support.clients import Client, expect
from tests.support.processes import Process, Server

SHORT_CONVERSATION = 50
TURNS_IN_A_PROMPT = 4
QUESTION = "How long do I have to return something?"
WORDS = re.findall(r"[a-z]+", " ".join(map(str, shop.DOCUMENTS.values())).lower())


def main():
    parser = options(__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--only", choices=WORK, nargs="+", default=list(WORK))
    arguments = parser.parse_args()
    with opened_store(arguments.profile), ExitStack() as running:
        server = running.enter_context(Server())
        processes = [server]
        if arguments.profile == "server":
            processes.append(running.enter_context(Process("worker", "--beat")))
        staff, other = person(server, "staff", "staff"), person(server, "other")
        for name, text in shop.DOCUMENTS.items():
            staff.add(name, text)
        for _ in range(5):
            other.ask(other.start(), QUESTION)
        print("| Work | Turns | Seconds | CPU seconds | Peak MB (before) ", end="")
        print("| Other's answers | Median ms | Worst ms |\n" + "|---" * 8 + "|")
        with watched(processes, other, "Nothing else", 0):
            time.sleep(10)
        for work in arguments.only:
            for turns in arguments.turns:
                talker = person(server, f"{work}{turns}")
                WORK[work](talker, turns, partial(watched, processes, other))


def export(talker, turns, watch):
    add_conversation(talker.user, turns)
    with tempfile.TemporaryFile() as file:
        with (
            watch("Export one conversation", turns),
            talker.http.stream("GET", "me/export/", timeout=None) as response,
        ):
            file.writelines(response.iter_bytes())
        with zipfile.ZipFile(file) as archive, archive.open("data/turns.json") as lines:
            rows = (line.rstrip(",\n") for line in io.TextIOWrapper(lines) if line[0] == "{")
            assert len({json.loads(row)["id"] for row in rows}) == turns


def erase_conversation(talker, turns, watch):
    conversation = add_conversation(talker.user, turns)
    with watch("Erase one conversation", turns):
        receipt = expect(talker.delete(f"conversations/{conversation}/", timeout=None))
    assert receipt["erased"]["turns"] == turns
    assert not talker.user.turns.exists()


def erase_account(talker, turns, watch):
    for start in range(0, turns, SHORT_CONVERSATION):
        add_conversation(talker.user, min(SHORT_CONVERSATION, turns - start))
    with watch("Erase the account", turns):
        receipt = expect(talker.delete("me/", timeout=None))
    assert receipt["erased"]["turns"] == turns
    assert not talker.user.turns.exists()


WORK = {"export": export, "conversation": erase_conversation, "account": erase_account}


def person(server, name, role="member"):
    from ragchat.accounts.tokens import issue_token
    from ragchat.accounts.users import add_user, new_user

    user = add_user(new_user(name, None), role)
    return Client(server, issue_token(user, "benchmark"), user)


def add_conversation(user, length):
    """Questions of 15 words and answers of 80. Each answer has a trace, a source and its window."""
    from django.db import transaction

    from conversations.models import Conversation, Source, Trace, Turn, UsedTurn
    from knowledge.models import Document

    chance, document = random.Random(length), Document.objects.first()
    conversation = Conversation.objects.create(owner=user, title="A benchmark")
    window = []

    def words(count):
        return " ".join(chance.choices(WORDS, k=count))

    for start in range(0, length, 1000):
        rows = {Turn: [], Trace: [], Source: [], UsedTurn: []}
        for number in range(start + 1, min(start + 1000, length) + 1):
            turn = Turn(
                conversation=conversation,
                owner=user,
                parent_id=window[-1] if window else None,
                number=number,
                role="user" if number % 2 else "assistant",
                content=words(15 if number % 2 else 80),
            )
            rows[Turn].append(turn)
            if turn.role == "assistant":
                turn.mode, its = "model", {"answer_id": turn.pk, "owner_id": user.pk}
                rows[Trace].append(Trace(**its, query=words(15)))
                rows[Source].append(Source(**its, number=1, document=document, text=words(80)))
                rows[UsedTurn] += [UsedTurn(answer_id=turn.pk, turn_id=pk) for pk in window[:-1]]
            window = [*window[-TURNS_IN_A_PROMPT:], turn.pk]
        with transaction.atomic():
            for model, made in rows.items():
                model.objects.bulk_create(made)
    Conversation.objects.filter(pk=conversation.pk).update(head=window[-1])
    return conversation.pk


@contextmanager
def watched(processes, other, work, turns):
    """Prints a row for the work inside. An answer that fails ends the benchmark."""
    has_ended, waits, failures = threading.Event(), [], []

    def chat():
        while not has_ended.wait(0.25):
            began = time.monotonic()
            try:
                assert other.ask(other.start(), QUESTION)["status"] == "complete"
            except Exception as error:  # noqa: BLE001
                failures.append(error)
            waits.append((time.monotonic() - began) * 1000)

    for process in processes:
        Path(f"/proc/{process.process.pid}/clear_refs").write_text("5")  # resets its peak
    before, cpu_before = peak_megabytes(processes), cpu_seconds(processes)
    chatting, began = threading.Thread(target=chat), time.monotonic()
    chatting.start()
    try:
        yield
    finally:
        seconds, cpu = time.monotonic() - began, cpu_seconds(processes) - cpu_before
        has_ended.set()
        chatting.join()
    latency = f"{statistics.median(waits):,.0f} | {max(waits):,.0f}" if waits else "|"
    print(
        f"| {work} | {turns:,} | {seconds:.0f} | {cpu:.0f} "
        f"| {peak_megabytes(processes)} ({before}) | {len(waits)} | {latency} |",
        flush=True,
    )
    if failures:
        raise failures[0]


def peak_megabytes(processes):
    statuses = (Path(f"/proc/{each.process.pid}/status").read_text() for each in processes)
    return sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) // 1024


def cpu_seconds(processes):
    stats = (Path(f"/proc/{each.process.pid}/stat").read_text() for each in processes)
    ticks = (int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:13])
    return sum(ticks) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    main()
