"""The questions that staff keep, run in the background."""

import pytest

from conversations.models import Turn
from knowledge.models import Sighting
from tests.scripted_model import Reply, error_reply
from tests.support import jobs
from tests.support.clients import expect

ASKED = "How long is parental leave?"


@pytest.fixture
def leave(staff):
    return staff.add("leave.txt", "Parental leave lasts 12 weeks.")["id"]


def keep(staff, **expected):
    return expect(staff.post("checks/", json={"question": ASKED} | expected), 201)["id"]


def results(staff):
    staff.server.take_over()
    jobs.sweep()
    return [(c["status"], c["problem"]) for c in expect(staff.get("checks/"))["results"]][::-1]


def test_a_run_on_request_shows_what_broke_and_stores_no_answer(leave, staff, browse):
    keep(staff, words=["12 weeks"], document=leave)
    keep(staff, document=staff.add("parking.txt", "Visitors park on level three.")["id"])
    uncited = ("failed", "The answer does not cite its document.")
    assert results(staff) == [("passed", ""), uncited]
    staff.add("leave.txt", "Parental leave lasts 112 weeks.")
    assert staff.post("checks/run/").status_code == 204
    assert results(staff) == [("broke", "The answer lacks “12 weeks”."), uncited]
    assert "1 broke · 1 failed" in browse(staff.user).get("/checks/").text
    assert not Turn.objects.exists() and not Sighting.objects.exists()


def test_they_run_by_themselves_after_a_change_of_model(leave, staff, model_server, capable):
    keep(staff, words=["12 weeks"])
    assert results(staff) == [("passed", "")]
    capable.default = Reply(["About three months [1]."])
    staff = staff.on(model_server)
    assert results(staff)[0][0] == "broke"
    capable.default = error_reply(400)
    staff.post("checks/run/")
    assert results(staff)[0][1].startswith("The chat model failed.")


def test_one_needs_something_to_expect_and_goes_with_its_document(leave, staff):
    assert staff.post("checks/", json={"question": ASKED, "words": ["**"]}).status_code == 400
    keep(staff, document=leave)
    assert staff.delete(f"checks/{keep(staff, words=['weeks'])}/").status_code == 204
    expect(staff.delete(f"documents/{leave}/"))
    assert results(staff) == []


def test_a_false_figure_fails_a_check_that_asks_only_for_its_source(
    leave, staff, model_server, capable
):
    capable.default = Reply(["Parental leave lasts 99 weeks [1]."])
    staff = staff.on(model_server)
    keep(staff, document=leave)
    assert results(staff)[0][0] == "failed"
