"""A running ragchat with its default settings, the scripted model, documents and people.

Of the product it uses only names that the first release has too, so that it can measure that.
"""

import asyncio
import os
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest

from benchmarks.ingestion import cpu_seconds
from benchmarks.load import handbook
from benchmarks.load.people import Person
from conversations.memory.models import MemoryJob
from knowledge.models import Document, Passage
from ragchat.accounts.sessions import sign_in
from ragchat.accounts.tokens import issue_token
from ragchat.accounts.users import add_user, new_user
from tests.support.clients import Client, expect
from tests.support.processes import Process, Server
from tests.support.services import free_port, wait_until

CHECKOUT = Path(__file__).parents[2]


@contextmanager
def running_site(web_processes=1):
    with ExitStack() as running:
        yield Site(running, web_processes)


class Site:
    def __init__(self, running, web_processes):
        port = free_port()
        model = Process("-m", "benchmarks.load.model", port, program=sys.executable, cwd=CHECKOUT)
        running.enter_context(model).wait_for_output("ready")
        self._model = model
        self._model_url = f"http://127.0.0.1:{port}"
        chosen = {
            "OPENAI_BASE_URL": f"{self._model_url}/v1",
            "OPENAI_MODEL": "scripted",
            "RAGCHAT_CONTEXT_TOKENS": "32000",
            "RAGCHAT_RATE_LIMIT": "100000/min",  # counted, and never reached
        }
        self.servers = [running.enter_context(Server(**chosen)) for _ in range(web_processes)]
        self.server, self.processes = self.servers[0], list(self.servers)
        if not settings.EMBEDDED:
            worker = running.enter_context(Process("worker", "--beat", **chosen))
            self.processes.append(worker.wait_for_output("ready"))
        self._questions, self._people = handbook.Questions(), []
        self.staff, self.figures = self.client("uploader", "staff"), {}
        started = time.perf_counter()
        self.ingest(handbook.documents())
        self.note("Ingesting 200 small documents, s", time.perf_counter() - started)

    def note(self, name, figure):
        self.figures[name] = float(figure)
        print(f"{name}: {figure:.4g}", flush=True)

    def client(self, name, role="member"):
        user = add_user(new_user(name, None), role)
        server = self.servers[len(self._people) % len(self.servers)]
        return Client(server, issue_token(user, "benchmark"), user)

    async def people(self, count):
        """Each has memory on, facts, an earlier conversation, and a new one open."""
        self.pace(0)
        while len(self._people) < count:
            self._people.append(await asyncio.to_thread(self._sign_up))
            await self._people[-1].introduce_self()
        for person in self._people[:count]:
            await person.open_conversation()
        await self.settled()
        return self._people[:count]

    def _sign_up(self):
        client = self.client(f"person-{len(self._people)}")
        expect(client.http.put("me/consent/", json={"memory": "on"}))
        request = HttpRequest()
        request.session = SessionStore()
        sign_in(request, client.user)
        cookie = f"{settings.SESSION_COOKIE_NAME}={request.session.session_key}"
        return Person(client.server, client.token, cookie, self._questions)

    async def settled(self):
        await asyncio.to_thread(wait_until, lambda: not MemoryJob.objects.exists(), 300)

    def pace(self, milliseconds):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(f"{self._model_url}/pace/{milliseconds}").close()

    def ingest(self, texts):
        """Returns the number of passages added, once all are searchable."""
        before = Passage.objects.count()
        for name, text in texts.items():
            self.staff.upload(name, text).raise_for_status()
        while Document.objects.filter(status="pending").exists():
            time.sleep(0.1)
        return Passage.objects.count() - before

    def memory_backlog(self):
        return MemoryJob.objects.count()

    def cpu_by_part(self):
        """Seconds so far. The rest of the machine's is PostgreSQL's, Redis's and the kernel's."""
        ticks = [int(each) for each in Path("/proc/stat").read_text().split()[1:8]]
        parts = {
            "web": cpu_seconds(self.servers),
            "worker": cpu_seconds(self.processes[len(self.servers) :]),
            "clients and model": time.process_time() + cpu_seconds([self._model]),
        }
        busy = (sum(ticks) - ticks[3] - ticks[4]) / os.sysconf("SC_CLK_TCK")  # not idle or waiting
        return parts | {"the rest": busy - sum(parts.values())}

    def megabytes(self):
        """Resident in ragchat's processes and all their children."""
        return sum(_resident_bytes(each.process.pid) for each in self.processes) / 1e6


def _resident_bytes(pid):
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except (FileNotFoundError, ProcessLookupError):  # a parser that has just ended
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(_resident_bytes, " ".join(lists).split()))
