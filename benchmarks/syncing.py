"""Syncs a folder of small files until all are searchable, and then syncs it again unchanged."""

import os
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.store import opened_store, options
from benchmarks.texts import TOPICS, Writer
from tests.support.browsing import signed_in, submit
from tests.support.fixtures import PASSWORD
from tests.support.processes import Process, Server
from tests.support.services import wait_until
from tests.support.sources import write


def main():
    parser = options(__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        opened_store(asked.profile, RAGCHAT_SOURCE_ROOTS=folder),
        Process("worker", "--beat") if asked.profile == "server" else nullcontext(),
        Server() as server,
    ):
        from knowledge.models import Document, Edition, Feed
        from knowledge.sources.feeds import add_feed
        from ragchat.accounts.users import add_user, new_user

        writer = Writer(seed=3)
        for n in range(asked.files):
            write(Path(folder), {f"{n // 100}/{n}.txt": writer.text(n % TOPICS, 60)})
        staff = add_user(new_user("staff", PASSWORD), "staff")
        browser = signed_in(server, staff)
        page = f"/documents/sources/{add_feed(staff, 'folder', 'Share', folder, 0).pk}/"
        for run in ("first", "again"):
            editions = set(Edition.objects.values_list("pk", flat=True))
            started = time.perf_counter()
            submit(browser, page, f"{page}do/", do="sync")
            wait_until(lambda: not Feed.objects.get().wanted, 7200)
            wait_until(lambda: not Document.objects.filter(status="pending").exists(), 7200)
            seconds = time.perf_counter() - started
            read = len(set(Edition.objects.values_list("pk", flat=True)) - editions)
            counts, load = Feed.objects.get().counts, os.getloadavg()[0]
            print(f"{run}: {seconds:.1f} s, {read} parsed and embedded, {counts}, load {load:.1f}")


if __name__ == "__main__":
    main()
