"""People who keep working through faults, and remember what they were told had been done."""

import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import count

import httpx2
from websockets.exceptions import WebSocketException

from conversations.governance.consent import set_consent
from conversations.models import Conversation, Import, Turn
from conversations.operations import backlog
from conversations.operations.failures import failed_jobs, retry_all
from conversations.operations.pulses import health
from knowledge.models import Document, IndexState, Passage
from knowledge.sources.feeds import add_feed, request_sync
from ragchat.accounts.tokens import issue_token
from ragchat.accounts.users import add_user, new_user
from ragchat.audit.log import verify
from tests.support.clients import Client, expect
from tests.support.foreign_exports import plain_chat, send
from tests.support.services import wait_until

IMPORTED = 5  # conversations in each file, of four messages each
_BROKEN = (httpx2.TransportError, WebSocketException, OSError, AssertionError)


class Work:
    def __init__(self, webs, folder, chance):
        self._webs, self._folder, self._chance = webs, folder, chance
        self._admin = add_user(new_user("admin", None), "admin")
        self._feed = add_feed(self._admin, "folder", "Share", str(folder), 0)
        self._done = threading.Event()
        self._asked, self._imported, self._files = set(), [], set()
        self._erased = set()
        jobs = (self._chat, self._chat_and_erase, self._import, self._sync, self._erase_a_document)
        self._threads = [threading.Thread(target=self._keep_at, args=[job]) for job in jobs]
        self._watcher = self._clients("watcher")

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def answer_times(self, seconds, frozen=None):
        clients = [each for each in self._watcher if each.server is not frozen]
        end, times, failed = time.monotonic() + seconds, [], 0
        while (started := time.monotonic()) < end:
            client = self._chance.choice(clients)
            reply = client.try_asking(client.start(), "What is rule 1?")
            failed += not reply.is_success or reply.json()["status"] != "complete"
            times.append(time.monotonic() - started)
        return f"{len(times)} answers, {failed} failed, the slowest in {max(times):.1f} s"

    def report(self):
        self._settle()
        yield f"Jobs that had failed, before an admin's retry: {+Counter(failed_jobs())}"
        retry_all(self._admin)
        self._settle()
        said = Counter(Turn.objects.filter(role="user").values_list("content", flat=True))
        whole = Import.objects.filter(pk__in=[pk for pk, _ in self._imported], status="ready")
        ready = set(map(str, whole.values_list("pk", flat=True)))
        wanted = self._asked | {t for pk, texts in self._imported if pk in ready for t in texts}
        there = Document.objects.filter(status="ready", removed=False)
        names = Counter(there.values_list("filename", flat=True))
        synced = Counter({n.rpartition("/")[2]: k for n, k in names.items() if "rule" in n})
        passages = Counter(Passage.objects.values_list("text", flat=True))
        back = sum(m.objects.filter(pk__in=self._erased).count() for m in (Conversation, Document))
        yield (
            f"Acknowledged: {len(self._asked)} questions, {len(self._imported)} imports "
            f"({len(ready)} ended well), {len(self._erased)} erasures; {len(self._files)} files"
        )
        yield f"Lost: {len(wanted - set(said))} messages, {len(self._files - set(synced))} files"
        twice = sum(n > 1 for text, n in said.items() if text in wanted)
        yield f"Doubled: {twice} messages, {sum(n > 1 for n in passages.values())} passages"
        yield f"Erased and back: {back}. Removed files left: {len(set(synced) - self._files)}"
        is_counted = IndexState.objects.get().passages == passages.total()
        yield f"Audit entries verified: {verify()}. The index's count is right: {is_counted}"
        yield f"Failed jobs: {+Counter(failed_jobs())}. Problems: {health().problems}"

    def _settle(self):
        request_sync(self._feed)
        streaming = Turn.objects.filter(status="streaming")
        wait_until(lambda: not (backlog.pending_jobs() or streaming.exists()), 300, "the jobs")

    def _clients(self, name):
        user = add_user(new_user(name, None), "staff")
        set_consent(user, "on")
        return [Client(web, issue_token(user, "benchmark"), user) for web in self._webs]

    def _keep_at(self, job):
        clients = self._clients(job.__name__.strip("_"))
        for number in count():
            if self._done.wait(0.5):
                return
            with suppress(*_BROKEN):
                job(lambda: self._chance.choice(clients), number)

    def _chat(self, client, number):
        """As the page does, it sends a question again until it hears that it is stored."""
        conversation, question = client().start(), f"What is rule {number}, please?"
        while question not in self._asked and not self._done.wait(0.1):
            with suppress(*_BROKEN), client().socket(conversation) as socket:
                socket.send("ask", content=question, client_id=question)
                socket.until("started")
                self._asked.add(question)
                socket.until("done")

    def _chat_and_erase(self, client, number):
        client().ask(conversation := client().start(), f"I live at number {number}.")
        expect(client().delete(f"conversations/{conversation}/"))
        self._erased.add(conversation)

    def _erase_a_document(self, client, number):
        document = expect(client().upload(f"{number}.txt", f"Memo {number}."), 202)["id"]
        self._done.wait(self._chance.uniform(0, 1))
        expect(client().delete(f"documents/{document}/"))
        self._erased.add(document)

    def _import(self, client, number):
        keys = [f"{number}.{n}" for n in range(IMPORTED)]
        chats = [plain_chat(key, f"Ask {key}", "Yes.", f"More {key}", "No.") for key in keys]
        job = expect(send(client(), chats), 202)["id"]
        self._imported.append((job, [f"{word} {key}" for key in keys for word in ("Ask", "More")]))
        self._done.wait(2)

    def _sync(self, client, number):
        (self._folder / (name := f"rule-{number}.txt")).write_text(f"Rule {number} is in force.")
        self._files.add(name)
        if number % 5 == 4:
            (self._folder / (gone := f"rule-{number - 3}.txt")).unlink()
            self._files.remove(gone)
        request_sync(self._feed)
        self._done.wait(1)
