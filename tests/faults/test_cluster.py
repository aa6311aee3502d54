"""One set of processes meets every fault in turn, so these tests are best run together."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import redis
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.faults.checks import (
    NUMBERS,
    QUESTION,
    WHOLE,
    begin_answer,
    check_settled,
    passages_of,
    rules,
    said,
)
from tests.scripted_model import Reply, error_reply
from tests.support.browsing import submit, visitor
from tests.support.clients import expect, joined
from tests.support.processes import run_ragchat
from tests.support.services import free_port, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.server_profile]

RULES = 320


@contextmanager
def within(seconds):
    start = time.monotonic()
    yield
    assert time.monotonic() - start < seconds


@pytest.fixture(scope="module", autouse=True)
def idle(running_cluster):
    """Opened first and read a minute later, so that other tests fill the wait."""
    client = running_cluster.admins[0]
    conversation = client.start()
    with client.socket(conversation, ping_interval=None) as socket:
        yield socket, conversation, time.monotonic()


def test_an_answer_is_resumed_from_the_other_server(cluster):
    here, there = cluster.admins
    conversation = there.start()
    with here.socket(conversation) as socket:
        turn, release = begin_answer(socket, cluster.model)
    assert there.try_asking(conversation, QUESTION).status_code == 409
    with there.socket(conversation) as socket:
        socket.send("resume", turn=turn, offset=6)
        release.set()
        assert joined(socket.until("done"), "1 2 3 ") == WHOLE


def test_an_answer_is_stopped_from_the_other_server(cluster):
    here, there = cluster.admins
    conversation = here.start()
    with here.socket(conversation) as socket, there.socket(conversation) as other:
        begin_answer(socket, cluster.model)
        other.send("stop")
        assert socket.until("done")[-1]["turn"]["status"] == "stopped"
    assert said(there, conversation)[1] == ("1 2 3 ", "stopped")
    wait_until(lambda: cluster.model.disconnects == 1)


def test_an_answer_is_erased_from_the_other_server(cluster):
    here, there = cluster.admins
    conversation = here.start()
    with here.socket(conversation) as socket:
        begin_answer(socket, cluster.model)
        assert expect(there.delete(f"conversations/{conversation}/"))["erased"]["turns"] == 2
        with pytest.raises(ConnectionClosed, match="4404"):
            while True:
                assert socket.receive()["type"] == "error"
    wait_until(lambda: cluster.model.disconnects == 1)
    left = f"SELECT count(*) FROM conversations_turn WHERE conversation_id = '{conversation}'"
    assert cluster.value(left) == 0


def test_the_servers_share_one_rate_limit(cluster):
    clients = cluster.clients("hasty")

    def ask(client):
        return client.try_asking(client.start(), "Hello").status_code

    with ThreadPoolExecutor(4) as threads:
        statuses = list(threads.map(ask, clients * 23))
    assert (statuses.count(201), statuses.count(429)) == (40, 6)


def test_a_file_lives_in_the_bucket_for_as_long_as_its_document(cluster):
    here, there = cluster.admins
    here.add("hours.txt", "The shop opens at nine.")
    document = there.add("hours.txt", "The shop opens at ten.")
    assert here.search("When does the shop open?")[0]["text"] == "The shop opens at ten."

    def stored():
        return [text for text in list(cluster.bucket.objects.values()) if b"shop" in text]

    assert stored() == [b"The shop opens at ten."]
    cluster.bucket.refused_methods = {"PUT", "DELETE"}
    assert "file storage" in expect(here.upload("more.txt", "Another shop."), 503)["detail"]
    expect(here.delete(f"documents/{document['id']}/"))
    assert stored()
    cluster.bucket.refused_methods = set()
    wait_until(lambda: not stored(), what="the sweep")


def test_a_bucket_that_refuses_stops_start_up(cluster):
    cluster.bucket.refused_methods = {"PUT"}
    result = run_ragchat("worker", **cluster.settings)
    assert result.returncode == 1 and "RAGCHAT_STORAGE does not work" in result.stderr


@pytest.mark.parametrize(
    ("reply", "status", "text"),
    [
        (Reply(NUMBERS, hold=threading.Event()), "complete", "5 to 7 business days"),
        (Reply(NUMBERS, hold=threading.Event(), hold_after=2), "failed", "1 2 "),
        (Reply(NUMBERS[:2], cut=True), "failed", "1 2 "),
        (error_reply(429), "complete", "5 to 7 business days"),
        (Reply(status=502, body="<html>Bad gateway</html>"), "complete", "5 to 7 business days"),
        (Reply(body="<html>Sign in</html>"), "complete", "5 to 7 business days"),
    ],
    ids=["silent", "stalls", "cuts off", "429", "HTML error", "HTML page"],
)
def test_a_failing_model_ends_the_answer_and_a_retry_mends_it(cluster, reply, status, text):
    client = cluster.admins[1]
    cluster.model.default = reply
    conversation = client.start()
    answer = client.ask(conversation, QUESTION)
    assert answer["status"] == status and text in answer["content"] and "model" in answer["notice"]
    cluster.model.reset()
    expect(client.post(f"conversations/{conversation}/turns/{answer['id']}/retry/"), 201)
    assert said(client, conversation) == [(QUESTION, "complete"), ("Hello there.", "complete")]


def test_the_other_worker_finishes_the_job_of_one_that_is_killed(cluster):
    admin, (doomed, spare) = cluster.admins[0], cluster.workers
    assert spare.stop() == 0  # so that it is known which has the job
    document = expect(admin.upload("rules.md", rules(RULES)), 202)["id"]
    wait_until(lambda: expect(admin.get(f"documents/{document}/"))["progress"], 60)
    doomed.kill()
    assert expect(admin.get(f"documents/{document}/"))["status"] == "pending"
    spare.start()
    assert admin.settled(document)["status"] == "ready"
    doomed.start()
    check_settled(admin)
    assert passages_of(admin, document) == RULES
    assert cluster.value("SELECT count(*) FROM knowledge_passage") == RULES + 1
    expect(admin.delete(f"documents/{document}/"))


def test_a_socket_that_was_idle_for_a_minute_still_hears_and_answers(cluster, idle):
    socket, conversation, opened = idle
    time.sleep(max(0, opened + 61 - time.monotonic()))
    cluster.admins[1].ask(conversation, QUESTION)
    assert socket.receive() == {"type": "changed"}
    socket.send("ask", content=QUESTION)
    assert joined(socket.until("done")) == "Hello there."


def test_a_server_killed_mid_answer_loses_no_question_and_repeats_none(cluster):
    here, there = cluster.admins
    conversation, unwatched = here.start(), here.start()
    with here.socket(conversation) as socket, here.socket(unwatched) as other:
        turn, _ = begin_answer(socket, cluster.model)
        begin_answer(other, cluster.model)
        wait_until(lambda: there.turns(conversation)[1]["content"])
        here.server.kill()
    with ThreadPoolExecutor() as threads, there.socket(conversation) as socket:
        threads.submit(here.server.start)
        socket.send("ask", content=QUESTION, client_id="asked once")  # as the page does
        failed = socket.until("done")[-1]["turn"]
        assert (failed["id"], failed["status"], failed["content"]) == (turn, "failed", "1 2 3 ")
        socket.send("resume", turn=turn, offset=9)  # as one who had been sent more than was saved
        assert [event.get("text", event["type"]) for event in socket.until("done")] == [
            *("reset", "1 2 3 ", "done")
        ]
        socket.send("retry", turn=turn)
        socket.until("done")
    assert said(here, conversation) == [(QUESTION, "complete"), ("Hello there.", "complete")]


def test_an_account_erased_and_a_socket_closed_mid_answer_log_no_error(cluster):
    here, there = cluster.clients("leaver")
    before = [len(web.output) for web in cluster.webs]
    with here.socket(here.start()) as socket, here.socket(here.start()) as gone:
        releases = [begin_answer(each, cluster.model)[1] for each in (gone, socket)]
        gone.send("stop"), gone.send("ask", content=QUESTION)
        gone.connection.close_socket()
        expect(there.delete("me/"))
        for release in releases:
            release.set()
        cluster.model.wait_for(requests=2)
        time.sleep(1.5)
    assert "Traceback" not in "".join(
        w.output[n:] for w, n in zip(cluster.webs, before, strict=True)
    )


def test_questions_are_answered_without_redis_and_sockets_catch_up_after(cluster):
    here, there = cluster.admins
    watched, later = here.start(), here.start()
    with ExitStack() as sockets:
        early = sockets.enter_context(here.socket(watched))
        _, release = begin_answer(early, cluster.model)
        with cluster.services.without("redis"), within(25):
            release.set()
            assert early.until("done")[-1]["turn"]["content"] == WHOLE
            late = sockets.enter_context(there.socket(later))
            with within(4):
                late.send("ask", content=QUESTION)
                assert joined(late.until("done")) == "Hello there."
            with within(4):
                document = expect(here.upload("away.txt", "Added meanwhile."), 202)["id"]
            stranger = visitor(here.server)
            assert expect(stranger.get("/healthz"))["status"] == "degraded"
            tries = [submit(stranger, "/sign-in/", username="x", password="y") for _ in range(11)]
            assert [each.status_code for each in tries] == [200] * 10 + [429]
        assert early.receive() == late.receive() == {"type": "changed"}
        there.ask(watched, QUESTION)
        here.ask(later, QUESTION)
        assert early.receive() == late.receive() == {"type": "changed"}
    assert here.settled(document)["status"] == "ready"


def test_questions_are_answered_while_redis_hangs(cluster):
    client = cluster.admins[0]
    conversation = client.start()
    redis = cluster.services.processes["redis"]
    redis.send_signal(signal.SIGSTOP)
    try:
        with within(12), client.socket(conversation) as socket:
            for _ in range(3):
                socket.send("ask", content=QUESTION)
                assert joined(socket.until("done")) == "Hello there."
    finally:
        redis.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("fault", ["replica", "flush"])
def test_workers_and_sockets_come_back_after_a_failover_or_a_flush(cluster, fault):
    here, there = cluster.admins
    conversation, server = here.start(), redis.Redis.from_url(cluster.services.redis_url)
    with here.socket(conversation) as socket:
        if fault == "flush":
            server.flushall()
        else:
            server.replicaof("127.0.0.1", free_port())
            assert there.ask(there.start(), QUESTION)["status"] == "complete"
            assert "Redis" in expect(visitor(here.server).get("/healthz/deep"), 503)["detail"]
            time.sleep(2)
            server.replicaof("NO", "ONE")
        assert socket.receive() == {"type": "changed"}
        expect(there.delete(f"conversations/{conversation}/"))
        while (event := socket.receive())["type"] == "changed":
            pass
        assert event["code"] == "not_found"
    assert here.add(f"{fault}.txt", "Added afterwards.")["status"] == "ready"
    wait_until(lambda: visitor(here.server).get("/healthz/deep").is_success)


def test_an_answer_and_a_job_outlast_a_restart_of_postgresql(cluster):
    here, there = cluster.admins
    with ThreadPoolExecutor(16) as threads:  # fills the pools with connections that will be dead
        conversation, *_ = threads.map(lambda client: client.start(), [here] * 48)
    document = expect(here.upload("rules.md", rules(RULES)), 202)["id"]
    wait_until(lambda: expect(here.get(f"documents/{document}/"))["progress"], 60)
    with here.socket(conversation) as socket:
        _, release = begin_answer(socket, cluster.model)
        with cluster.services.without("postgres"):
            release.set()
            text = socket.read_until("40 ", "1 2 3 ")  # so it tries to store it during the outage
        with within(5):
            expect(here.get("me/"))
            expect(there.get("me/"))
        assert joined(socket.until("done"), text) == WHOLE
    assert said(there, conversation) == [(QUESTION, "complete"), (WHOLE, "complete")]
    assert here.settled(document)["status"] == "ready"
    check_settled(here)
    assert passages_of(here, document) == RULES


def test_without_postgresql_a_question_is_refused_and_can_be_sent_again(cluster):
    here, there = cluster.admins
    conversation = here.start()
    with here.socket(conversation) as socket, ThreadPoolExecutor() as threads:
        with cluster.services.without("postgres"):
            health = threads.submit(visitor(there.server).get, "/healthz")
            asking = threads.submit(there.try_asking, conversation, QUESTION)
            socket.send("ask", content=QUESTION, client_id="asked once")
            with pytest.raises(InvalidStatus, match="503"), there.socket(conversation):
                pass
            assert socket.receive()["code"] == "unavailable"
            assert "database" in expect(asking.result(), 503)["detail"]
            assert health.result().status_code == 503
        with within(6):
            socket.send("ask", content=QUESTION, client_id="asked once")
            socket.until("done")
    assert said(there, conversation) == [(QUESTION, "complete"), ("Hello there.", "complete")]


def test_the_audit_log_is_whole_after_it_all(cluster):
    assert not list(Path(os.environ["TEST_SCRATCH"]).glob("celerybeat*"))
    verified = run_ragchat("audit", "verify", **cluster.settings)
    assert verified.returncode == 0, verified.stderr
