import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from uuid import UUID

import pytest

from conversations.answering.questions import store_question
from conversations.doors.socket import consumer
from tests.scripted_model import Reply, error_reply
from tests.support.branching import retry
from tests.support.browsing import signed_in
from tests.support.clients import expect, joined
from tests.support.fixtures import PASSWORD
from tests.support.in_process import finish_answers
from tests.support.jobs import sweep

pytestmark = pytest.mark.usefixtures("shop")

QUESTION = "How long do refunds take?"
NUMBERS = [f"{n} " for n in range(1, 201)]


def held(chunks, after):
    release = threading.Event()
    return Reply(chunks, hold=release, hold_after=after), release


@pytest.mark.both_profiles
def test_the_deltas_join_to_the_stored_answer(asker, model):
    model.script(Reply(["Five 😀 to ", "seven days", " [1]."], delay=0.05))
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        started, *events = socket.until("done")
    answer = events[-1]["turn"]
    assert started == {"type": "started", "turn": answer["id"]}
    assert joined(events) == answer["content"] == "Five 😀 to seven days [1]."
    assert (answer["status"], answer["mode"]) == ("complete", "model")
    assert asker.turns(conversation)[1] == answer


def test_a_reload_midway_gives_each_number_once_in_order(asker, model):
    reply, release = held(NUMBERS, after=80)
    model.script(reply)
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        turn = socket.receive()["turn"]
        before = socket.read_until("80 ")
    with asker.socket(conversation) as socket:
        socket.send("resume", turn=turn, offset=len(before))
        release.set()
        events = socket.until("done")
    assert joined(events, before) == events[-1]["turn"]["content"] == "".join(NUMBERS)


def test_an_answer_finishes_with_nobody_listening(asker, model):
    reply, release = held(NUMBERS, after=5)
    model.script(reply)
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        turn = socket.receive()["turn"]
    release.set()
    finish_answers()
    assert asker.turns(conversation)[1]["status"] == "complete"
    with asker.socket(conversation) as socket:
        socket.send("resume", turn=turn, offset=2)
        assert joined(socket.until("done"), "1 ") == "".join(NUMBERS)


def test_an_answer_whose_lease_ran_out_fails_visibly_and_can_be_retried(asker, pass_time, settings):
    conversation = asker.start()
    abandoned = store_question(asker.user, UUID(conversation), QUESTION).answer
    sweep()
    assert asker.turns(conversation)[1]["status"] == "streaming"
    pass_time(seconds=settings.LEASE_SECONDS + 1)
    sweep()
    abandoned.refresh_from_db()
    assert abandoned.status == "failed"
    assert "server stopped" in asker.turns(conversation)[1]["notice"]
    assert retry(asker, conversation, abandoned.pk)["content"] == "Hello there."


def test_stop_closes_the_request_and_keeps_the_text(asker, model):
    model.script(Reply(itertools.repeat("more "), delay=0.01))
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        before = socket.read_until("more more ")
        socket.send("stop")
        events = socket.until("done")
    assert events[-1]["turn"]["status"] == "stopped"
    assert joined(events, before) == asker.turns(conversation)[1]["content"]
    model.wait_for(disconnects=1)


@pytest.mark.both_profiles
def test_more_slow_streams_than_connections_leave_the_pool_free(asker, make_user, model, settings):
    settings.LIMITS_ON = False
    model.default, release = held(["Slow", " answer."], after=1)
    conversations = [asker.start() for _ in range(30)]
    with ThreadPoolExecutor(30) as threads:
        answers = threads.map(lambda conversation: asker.ask(conversation, QUESTION), conversations)
        try:
            model.wait_for(requests=30)
            browser = signed_in(asker.server, make_user(password=PASSWORD))
            assert browser.get("/api/v1/me/").status_code == 200
        finally:
            release.set()
        assert [answer["content"] for answer in answers] == ["Slow answer."] * 30


def test_only_citations_of_real_sources_link_and_code_is_untouched(asker, model):
    model.script(Reply(["See ", "[", "1", "] and [7]", " in `data[1]`."], delay=0.08))
    conversation = asker.start()
    with asker.socket(conversation, "?html=true") as socket:
        socket.send("ask", content=QUESTION)
        events = socket.until("done")
    html = events[-1]["turn"]["html"]
    assert html.count("<button") == html.count('data-source="1"') == 1
    assert "and [7] in <code>data[1]</code>" in html
    assert asker.turns(conversation, html="true")[1]["html"] == html
    while_streaming = [event["html"] for event in events if event["type"] == "rendered"]
    assert while_streaming
    assert not any('data-source="7"' in html for html in while_streaming)
    (early,) = [event["sources"] for event in events if event["type"] == "sources"]
    assert early == [each | {"cited": False} for each in events[-1]["turn"]["sources"]]


@pytest.mark.both_profiles
def test_a_second_question_waits_for_the_first_answer(asker, model):
    reply, release = held(["One", " two"], after=1)
    model.script(reply)
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        socket.until("delta")
        socket.send("ask", content="And electronics?")
        assert socket.until("error")[-1]["code"] == "busy"
        assert asker.try_asking(conversation, "And electronics?").status_code == 409
        release.set()
        socket.until("done")
    assert len(asker.turns(conversation)) == 2


def test_the_same_client_id_replays_its_turn(asker, model):
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION, client_id="first")
        answer = socket.until("done")[-1]
        socket.send("ask", content=QUESTION, client_id="first")
        replay = socket.until("done")
    assert (replay[-1], joined(replay)) == (answer, "Hello there.")
    assert (len(model.requests), len(asker.turns(conversation))) == (1, 2)


@pytest.mark.both_profiles
def test_a_second_tab_is_told_of_a_new_answer(asker):
    conversation = asker.start()
    with asker.socket(conversation) as watching:
        asker.ask(conversation, QUESTION)
        assert watching.receive() == {"type": "changed"}


@pytest.mark.parametrize(
    "failure", [error_reply(401), error_reply(503), Reply(body="<html>Sign in</html>")]
)
def test_a_model_that_fails_at_once_gives_a_quoted_answer_and_says_why(asker, model, failure):
    model.default = failure
    answer = asker.ask(asker.start(), QUESTION)
    assert (answer["status"], answer["mode"]) == ("complete", "quoted")
    assert "5 to 7 business days" in answer["content"]
    assert "model" in answer["notice"]
    assert answer["sources"][0]["filename"] == "refunds.txt"


@pytest.mark.parametrize("failure", [{"cut": True}, {"finish": None}])
def test_a_model_that_fails_midway_leaves_its_text_and_a_retry(asker, model, failure):
    model.script(Reply(["Refunds take"], **failure))
    conversation = asker.start()
    failed = asker.ask(conversation, QUESTION)
    assert (failed["status"], failed["content"]) == ("failed", "Refunds take")
    assert failed["notice"]
    again = expect(asker.post(f"conversations/{conversation}/turns/{failed['id']}/retry/"), 201)
    assert again["content"] == "Hello there."
    assert model.requests[1]["messages"] == model.requests[0]["messages"]
    assert (
        asker.post(f"conversations/{conversation}/turns/{failed['id']}/retry/").status_code == 409
    )


def test_reasoning_is_never_shown_or_stored(asker, model):
    model.script(Reply(["<thi", "nk>private musing</th", "ink>\n\nSeven days."]))
    assert asker.ask(asker.start(), QUESTION)["content"] == "Seven days."


def test_a_prompt_that_overflows_is_shrunk_once(asker, model):
    conversation = asker.start()
    model.script(*[Reply(["Refunds are paid back to the card. " * 40])] * 3)
    for _ in range(3):
        asker.ask(conversation, QUESTION)
    model.script(error_reply(400, "Too long.", code="context_length_exceeded"))
    assert asker.ask(conversation, QUESTION)["content"] == "Hello there."
    first, second = (len(str(request["messages"])) for request in model.requests[-2:])
    assert second < first * 0.7


def test_sockets_that_are_loading_their_memory_hold_up_no_answer(asker, monkeypatch):
    loaded = threading.Event()
    monkeypatch.setattr(consumer, "warm_memory", lambda user: loaded.wait(60))
    with ExitStack() as tabs:
        tabs.callback(loaded.set)
        *_, socket = [tabs.enter_context(asker.socket(asker.start())) for _ in range(4)]
        socket.send("ask", content=QUESTION)
        assert socket.until("done")[-1]["turn"]["status"] == "complete"
