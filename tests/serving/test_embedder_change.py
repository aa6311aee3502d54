"""A site of its own moves from one embedder to the next, so these tests follow on in order."""

import sqlite3
import threading
from contextlib import ExitStack, closing

import psycopg
import pytest

from knowledge.search.postgres import _index_name
from tests.sample_files import make_pdf
from tests.scripted_embedder import ScriptedEmbedder
from tests.support.clients import Client, expect
from tests.support.processes import Process, Server, run_ragchat
from tests.support.services import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.both_profiles]

FIRST, WIDER, AS_WIDE = "first-1536", "wider-3072", "other-3072"
REFUNDS, PARKING = "Refunds take nine days.", "Parking costs two pounds."
RULES = "".join(f"# Rule {n}\n\nVisitors sign book {n}.\n\n" for n in range(40))


class Site:
    def __init__(self, folder, services, endpoint, running):
        self.folder, self.services, self.endpoint = folder, services, endpoint
        self.running, self.processes = running, {}
        self.settings = {"RAGCHAT_DATA_DIR": str(folder), "RAGCHAT_EMBEDDER_BASE_URL": endpoint.url}
        if services:
            self.settings["DATABASE_URL"] = services.new_database("changing_embedder")
            self.settings["REDIS_URL"] = services.redis_url.removesuffix("0") + "11"
        made = run_ragchat("adduser", "ada", "--role", "staff", "--token", **self.settings)
        self.token = made.stdout.split()[-1]

    def start(self, model):
        settings = self.settings | {"RAGCHAT_EMBEDDER": model}
        workers = [Process("worker", "--beat", **settings)] if self.services else []
        self.processes[model] = [*workers, Server(**settings)]
        for process in self.processes[model]:
            self.running.callback(process.start().kill)
        return self.staff(model)

    def staff(self, model):
        return Client(self.processes[model][-1], self.token)

    def kill(self, model):
        for process in self.processes[model]:
            process.kill()

    def column(self, query):
        if self.services:
            database = psycopg.connect(self.settings["DATABASE_URL"])
        else:
            database = sqlite3.connect(self.folder / "ragchat.sqlite3")
        with closing(database):
            return [row[0] for row in database.execute(query)]

    def has_only(self, model):
        """Vectors of this model and of its width, and on PostgreSQL its index alone."""
        width = int(model.split("-")[1])
        size = "vector_dims(vector)" if self.services else "length(vector) / 4"
        kinds = self.column(f"SELECT DISTINCT embedder || ' ' || ({size}) FROM knowledge_passage")
        # By name, since asking for the definition of one that is being dropped fails.
        indexes = "SELECT relname FROM pg_class WHERE relname LIKE 'knowledge_hnsw%'"
        embedder = f"endpoint:{model}@{width}"
        return kinds == [f"{embedder} {width}"] and (
            not self.services or self.column(indexes) == [_index_name(embedder)]
        )

    def sent_to(self, model):
        return str([each["input"] for each in self.endpoint.requests if each["model"] == model])


@pytest.fixture(scope="module")
def site(tmp_path_factory, pytestconfig):
    with ScriptedEmbedder() as endpoint, ExitStack() as running:
        site = Site(tmp_path_factory.mktemp("site"), pytestconfig.services, endpoint, running)
        staff = site.start(FIRST)
        staff.add("rules.md", RULES)
        staff.add("refunds.pdf", make_pdf([REFUNDS]))
        assert staff.add("refunds.pdf", b"%PDF-1.7 and then nothing")["status"] == "failed"
        wait_until(lambda: site.has_only(FIRST))
        yield site


def best(client, query):
    return client.search(query)[0]["text"]


def test_search_and_uploads_go_on_while_old_and_new_processes_disagree(site):
    old, released = site.staff(FIRST), threading.Event()
    site.endpoint.requests.clear()
    site.endpoint.script = lambda request: (
        released.wait(60) and None if "Visitors sign" in str(request) else None
    )
    new = site.start(WIDER)
    assert "The embedder has changed" in new.server.output or site.services
    wait_until(lambda: "Visitors sign" in site.sent_to(WIDER))
    assert old.add("parking.txt", PARKING)["status"] == "ready"
    for client in (old, new):
        assert (best(client, "parking"), best(client, "refunds")) == (PARKING, REFUNDS)
        assert best(client, "book 17") == "Visitors sign book 17."

    released.set()
    wait_until(lambda: site.has_only(WIDER), 60)
    assert "Visitors sign" not in site.sent_to(FIRST)
    assert site.column("SELECT count(*) FROM knowledge_passage") == [42]
    assert best(old, "refunds") == REFUNDS


def test_a_failed_replacement_stays_failed_and_its_old_version_is_embedded_again(site):
    staff = site.staff(WIDER)
    found = staff.search("refunds")[0]
    document = expect(staff.get(f"documents/{found['document_id']}/"))
    assert (found["page"], document["status"], "PDF" in document["error"]) == (1, "failed", True)
    assert REFUNDS in site.sent_to(WIDER)


def test_a_site_starts_without_its_endpoint_and_catches_up_when_it_returns(site):
    site.kill(FIRST)
    site.kill(WIDER)
    site.endpoint.script = lambda request: (502, "")
    staff = site.start(AS_WIDE)
    document = expect(staff.upload("hours.txt", "We open at nine."), 202)["id"]
    cause = wait_until(lambda: expect(staff.get(f"documents/{document}/"))["error"], 60)
    assert cause == "The embedding server reported an error (HTTP 502). Waiting to try again."
    assert best(staff, "refunds") == REFUNDS

    site.endpoint.script = lambda request: None
    assert staff.settled(document)["error"] == ""
    wait_until(lambda: site.has_only(AS_WIDE), 60)


def test_a_document_fails_at_once_when_waiting_cannot_help(site):
    site.endpoint.script = lambda request: (401, "")
    failed = site.staff(AS_WIDE).add("keys.txt", "Keys are at the desk.")
    assert failed["status"] == "failed" and "did not accept the key" in failed["error"]
