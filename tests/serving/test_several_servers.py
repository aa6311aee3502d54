"""Servers that share a store, and in the server profile a worker too."""

import itertools

import pytest

from conversations.operations.models import Experiment
from tests.conversations.test_streaming import NUMBERS, QUESTION, held
from tests.operations.test_experiments import start, trace_of
from tests.operations.test_watching import METRICS_TOKEN, logged, samples
from tests.scripted_model import Reply
from tests.support.clients import joined
from tests.support.processes import Server
from tests.support.remembering import ask_anew, consent, tell
from tests.support.services import wait_until

pytestmark = [pytest.mark.usefixtures("real_servers", "shop"), pytest.mark.both_profiles]


def test_an_upload_is_quoted_and_what_was_said_is_remembered(staff):
    assert staff.add("parking.txt", "Parking costs two pounds.")["status"] == "ready"
    assert "two pounds" in ask_anew(staff, "What does parking cost?")["content"]
    tell(consent(staff), "I live in Leeds.")
    assert "Leeds" in ask_anew(staff, "Where do I live?")["content"]


def test_a_reload_that_reaches_another_server_gives_each_number_once(asker, member, model):
    reply, release = held(NUMBERS, after=80)
    model.script(reply)
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        turn = socket.receive()["turn"]
        before = socket.read_until("80 ")
    with member.socket(conversation) as socket:
        socket.send("resume", turn=turn, offset=len(before))
        release.set()
        events = socket.until("done")
    assert joined(events, before) == events[-1]["turn"]["content"] == "".join(NUMBERS)


def test_a_stop_that_reaches_another_server_ends_the_answer(asker, member, model):
    model.script(Reply(itertools.repeat("more "), delay=0.01))
    conversation = asker.start()
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        before = socket.read_until("more more ")
        assert member.post(f"conversations/{conversation}/stop/").status_code == 204
        events = socket.until("done")
    assert events[-1]["turn"]["status"] == "stopped"
    assert joined(events, before) == asker.turns(conversation)[1]["content"]
    model.wait_for(disconnects=1)


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_an_answer_whose_server_ends_fails_visibly_and_can_be_retried(asker, model, ending):
    model.script(held(NUMBERS, after=3)[0])
    conversation = asker.start()
    doomed = Server(OPENAI_BASE_URL=model.url, RAGCHAT_LEASE_SECONDS="4")
    with doomed, asker.on(doomed).socket(conversation) as old:
        old.send("ask", content=QUESTION)
        turn = old.receive()["turn"]
        wait_until(lambda: asker.turns(conversation)[1]["content"] == "1 2 3 ")
        assert getattr(doomed, ending)() in (None, 0)
    with asker.socket(conversation) as socket:
        socket.send("resume", turn=turn, offset=0)
        failed = socket.until("done")[-1]["turn"]
        assert (failed["status"], failed["content"]) == ("failed", "1 2 3 ")
        assert "server stopped" in failed["notice"]
        socket.send("retry", turn=turn)
        assert socket.until("done")[-1]["turn"]["status"] == "complete"
    assert [turn["content"] for turn in asker.turns(conversation)] == [QUESTION, "Hello there."]


def test_one_server_reports_the_answers_of_all_and_logs_json(member, asker):
    with Server(RAGCHAT_METRICS_TOKEN=METRICS_TOKEN, RAGCHAT_LOG_FORMAT="json") as watched:
        ask_anew(member, QUESTION)
        ask_anew(asker, QUESTION)
        answer = ask_anew(member.on(watched), QUESTION)["id"]
        assert samples(watched)["ragchat_answers_total", "complete"] == 3
        assert wait_until(lambda: logged(watched, message="answer"))[0]["answer"] == answer


def test_what_an_admin_sets_reaches_every_process(browse, admin, member, model):
    def mode_and_arm():
        answer = member.ask(conversation := member.start(), QUESTION)
        return answer["mode"], "arm" in trace_of(member, conversation, answer)

    def is_read_by_the_model():
        tell(member, "I live in Leeds.")
        return bool(model.readings)

    office = browse(admin)
    office.post("/admin/model/", {"address": model.url})
    start(office)
    wait_until(lambda: mode_and_arm() == ("model", True))
    consent(member)
    wait_until(is_read_by_the_model)

    office.post("/admin/model/disconnect/")
    office.post("/admin/tests/stop/", {"test": Experiment.objects.get().pk})
    wait_until(lambda: mode_and_arm() == ("quoted", False))
