"""Metrics, logs and request ids."""

import asyncio
import json
import logging
import secrets
import sys
import uuid

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ragchat.base.logs import ContentFreeFormatter, JsonFormatter
from ragchat.base.requests import request_id, working_for
from ragchat.base.threads import in_thread
from tests.browser.chat_page import QUESTION
from tests.scripted_model import USAGE
from tests.support.browsing import visitor
from tests.support.clients import expect
from tests.support.in_process import App, finish_answers
from tests.support.remembering import ask_anew
from tests.support.traces import new_marker

METRICS_TOKEN = secrets.token_hex(16)


@pytest.fixture
def watched_server(model_server, log, caplog):
    """With metrics, and the log that RAGCHAT_LOG_FORMAT=json gives."""
    log.setFormatter(JsonFormatter())
    caplog.set_level(logging.INFO, "ragchat.activity")
    return App(METRICS_TOKEN=METRICS_TOKEN, **model_server.settings)


def scrape(server, token=METRICS_TOKEN):
    return visitor(server).get("/metrics", headers={"Authorization": f"Bearer {token}".encode()})


def samples(server):
    families = text_string_to_metric_families(scrape(server).text)
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def logged(server, **fields):
    lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    return [line for line in lines if fields.items() <= line.items()]


def test_metrics_are_off_without_a_token_and_need_it(quoting_server, watched_server, make_client):
    assert scrape(quoting_server).status_code == 404
    assert visitor(quoting_server).get("/metrics").status_code == 404
    assert visitor(watched_server).get("/metrics").status_code == 401
    for wrong in (METRICS_TOKEN[:-1], "clé", make_client("admin").token):
        assert scrape(watched_server, wrong).status_code == 401
    assert scrape(watched_server).headers["Content-Type"].startswith("text/plain; version=0.0.4")


def test_answers_are_counted_and_erasure_lowers_no_counter(watched_server, member, asker, shop):
    before = samples(watched_server)
    ask_anew(member, QUESTION)
    ask_anew(asker, QUESTION)
    ask_anew(member.on(watched_server), "What is the capital of Peru?")
    after = samples(watched_server)
    added = {name: value - before.get(name, 0) for name, value in after.items()}
    assert added["ragchat_answers_total", "complete"] == 3
    assert added["ragchat_declines_total", "gap"] == 1
    assert added["ragchat_tokens_total", "completion"] == USAGE["completion_tokens"]
    assert added["ragchat_stage_seconds_count", "first_token"] == 3
    assert added["ragchat_stage_seconds_count", "model"] == 1
    assert 0.001 < added["ragchat_stage_seconds_sum", "total"] < 60

    expect(member.delete("me/"))
    counters = {name: value for name, value in after.items() if name[0].endswith("_total")}
    assert counters.items() <= samples(watched_server).items()


def test_a_request_id_is_returned_and_reaches_the_answer(watched_server, member, model, shop):
    client, marker = member.on(watched_server), new_marker()
    conversation = client.start()
    response = client.try_asking(conversation, f"{QUESTION} {marker}")
    given, answer = response.headers["X-Request-ID"], response.json()["id"]
    finish_answers()
    (request,) = logged(watched_server, request_id=given, message="request")
    assert request["route"] == "/api/v1/conversations/<uuid:conversation_id>/turns/"
    assert (request["method"], request["status"]) == ("POST", 201)
    (ended,) = logged(watched_server, request_id=given, message="answer")
    assert ended["answer"] == answer and ended["milliseconds"]["first_token"] > 0
    trace = expect(client.get(f"conversations/{conversation}/turns/{answer}/trace/"))
    assert trace["request_id"] == given

    with client.socket(conversation) as socket:
        socket.send("ask", content=marker)
        answer = socket.until("done")[-1]["turn"]["id"]
    finish_answers()
    assert logged(watched_server, answer=answer)[0]["request_id"] not in (None, given)

    client.get("conversations/search/", params={"q": marker})
    client.get(marker, headers={"X-Request-ID": marker})
    assert marker not in watched_server.output + scrape(watched_server).text


def test_a_proxys_id_is_kept(member):
    given = str(uuid.uuid4())
    assert member.get("me/", headers={"X-Request-ID": given}).headers["X-Request-ID"] == given


def test_a_thread_works_under_the_id_of_its_request_and_then_under_none(store):
    with working_for("abc"):
        assert asyncio.run(in_thread(request_id.get)) == "abc"
    assert asyncio.run(in_thread(request_id.get)) == ""


def test_an_error_is_one_line_with_its_request_and_without_its_words():
    try:
        raise ValueError(marker := new_marker())
    except ValueError as error:
        fields = {"msg": "It raised\n%r", "args": (error,), "exc_info": sys.exc_info()}
    with working_for("abc"):
        line = JsonFormatter().format(logging.makeLogRecord(fields))
        assert "[request abc]" in ContentFreeFormatter().format(logging.makeLogRecord(fields))
    entry = json.loads(line)
    assert entry["request_id"] == "abc" and entry["exception"].endswith("ValueError")
    assert marker not in line and "\n" not in line
