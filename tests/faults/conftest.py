"""Two web servers, two workers and a beat, on a PostgreSQL and a Redis that tests may break.

They share a bucket and the ledger, but each has a data folder of its own.
"""

import secrets
from contextlib import ExitStack
from types import SimpleNamespace

import psycopg
import pytest

from tests.faults.checks import REFUNDS, check_settled, new_token
from tests.scripted_model import ScriptedModel
from tests.support.bucket import Bucket
from tests.support.clients import Client
from tests.support.processes import Process, Server
from tests.support.services import Services, wait_until


class Cluster(SimpleNamespace):
    def value(self, query):
        with psycopg.connect(self.services.database_url) as connection:
            return connection.execute(query).fetchone()[0]

    def clients(self, name, role="member"):
        token = new_token(name, role, self.settings)
        return [Client(web, token) for web in self.webs]


@pytest.fixture(scope="package")
def running_cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as running:
        services, model = Services().start(), ScriptedModel().start()
        running.callback(services.stop)
        running.callback(model.close)
        bucket = running.enter_context(Bucket())
        settings = bucket.settings | {
            "DATABASE_URL": services.database_url,
            "REDIS_URL": services.redis_url,
            "OPENAI_BASE_URL": model.url,
            "RAGCHAT_DATA_DIR": str(folder / "commands"),
            "RAGCHAT_LEDGER_DIR": str(folder / "ledger"),
            "RAGCHAT_LEASE_SECONDS": "8",
            "RAGCHAT_MODEL_SILENCE_SECONDS": "30",
            "RAGCHAT_RATE_LIMIT": "40/day",
        }

        def apart():
            return settings | {"RAGCHAT_DATA_DIR": str(folder / secrets.token_hex(4))}

        workers = [running.enter_context(Process("worker", **apart())) for _ in range(2)]
        beat = running.enter_context(Process("beat", **apart()))
        # One of the two soon gives up on a model that says nothing.
        impatient = {"RAGCHAT_MODEL_SILENCE_SECONDS": "2"}
        webs = [running.enter_context(Server(**apart() | own)) for own in ({}, impatient)]
        cluster = Cluster(services=services, model=model, bucket=bucket, settings=settings)
        cluster.webs, cluster.workers, cluster.beat = webs, workers, beat
        cluster.admins = cluster.clients("admin", "admin")
        for worker in workers:
            worker.wait_for_output("ready")
        assert cluster.admins[0].add("refunds.txt", REFUNDS)["status"] == "ready"
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    """After each test nothing may be left pending, and no process may have ended."""
    cluster = running_cluster
    cluster.model.reset()
    yield cluster
    cluster.bucket.refused_methods.clear()
    check_settled(cluster.admins[0])
    streaming = "SELECT count(*) FROM conversations_turn WHERE status = 'streaming'"
    wait_until(lambda: cluster.value(streaming) == 0, what="every answer to end")
    for each in (*cluster.webs, *cluster.workers, cluster.beat):
        assert each.process.poll() is None, each.output
        assert "refunds take" not in each.output.lower()
