import uuid

import pytest

from conversations.governance.access_reasons import start_look
from conversations.governance.holds import lift_hold, place_hold
from conversations.models import Rating
from tests.browser.chat_page import QUESTION, hold_reply
from tests.support.clients import expect
from tests.support.erasing import decrypted_holding, erased
from tests.support.exports import export_of
from tests.support.traces import files_holding, new_marker, tables_holding, watching_redis


@pytest.fixture
def answer(member):
    conversation = member.start()
    return conversation, member.ask(conversation, "Hello")["id"]


def address(answer):
    return "conversations/{}/turns/{}/rating/".format(*answer)


def shown(member, answer):
    return member.turns(answer[0])[-1]["rating"]


def test_a_rating_is_kept_changed_and_taken_back(member, answer):
    assert shown(member, answer) is None
    assert expect(member.rate(*answer, helpful=True)) == {"helpful": True, "comment": ""}
    member.rate(*answer, helpful=True, comment="Short\x00 and <b>clear</b>")
    member.rate(*answer, helpful=False)
    assert shown(member, answer) == {"helpful": False, "comment": "Short and <b>clear</b>"}
    member.rate(*answer, helpful=False, comment="")
    assert shown(member, answer) == {"helpful": False, "comment": ""}
    assert erased(member, address(answer)) == {"ratings": 1}
    assert shown(member, answer) is None
    assert member.delete(address(answer)).status_code == 404


def test_rate_an_answer_then_delete_its_conversation(member, answer, office, admin):
    marker = new_marker()
    with watching_redis() as commands:
        expect(member.rate(*answer, helpful=False, comment=f"It missed {marker}"))
    rating = Rating.objects.get().pk
    comments = f"/admin/dashboard/comments/{rating}/"
    start_look(member.user, admin, "Reading feedback", "rating", [rating])
    assert decrypted_holding(member.user, marker) == {"operations.Rating"}
    export = export_of(member)
    assert export.rows("turns")[1]["rating"]["comment"] == f"It missed {marker}"
    assert any(marker in text for name, text in export.files.items() if name.endswith(".html"))
    assert marker in office.get(comments).text
    assert not (tables_holding(marker) or files_holding(marker) or marker in str(commands))

    assert erased(member, f"conversations/{answer[0]}/")["ratings"] == 1
    assert not Rating.objects.filter(owner=member.user).exists()
    assert not decrypted_holding(member.user, marker)
    assert marker not in export_of(member).text + office.get(comments).text


def test_a_hold_keeps_a_comment_that_is_written_over(member, answer, admin):
    marker = new_marker()
    member.rate(*answer, helpful=False, comment=marker)
    place_hold(member.user, admin)
    member.rate(*answer, helpful=False, comment="Second thoughts")
    assert shown(member, answer)["comment"] == "Second thoughts"
    assert decrypted_holding(member.user, marker) == {"governance.HeldRow"}
    lift_hold(member.user, admin)
    assert not decrypted_holding(member.user, marker)


def test_a_comment_is_listed_but_opens_only_for_a_reason(subject, office, admin):
    own = f"/admin/dashboard/comments/{subject.rating}/"
    assert own in office.get("/admin/dashboard/comments/").text
    assert "Give a reason" in office.get(own).text
    reason = {"person": subject.user.pk, "reason": "Reading feedback", "then": own}
    reason |= {"what": "rating", "id": subject.rating}
    assert subject.marker in office.post("/admin/reason/", reason, follow=True).text
    assert subject.marker not in office.get("/admin/dashboard/comments/").text


@pytest.mark.parametrize(
    ("rating", "cause"),
    [
        ({}, "helpful"),
        ({"helpful": "sort of"}, "helpful"),
        ({"helpful": True, "comment": 7}, "comment"),
        ({"helpful": True, "comment": "x" * 2001}, "2000"),
    ],
)
def test_a_bad_rating_is_refused_with_its_cause(member, answer, rating, cause):
    assert cause in expect(member.rate(*answer, **rating), 400)["detail"]
    assert shown(member, answer) is None


def test_only_ones_own_answer_can_be_rated(member, answer, make_client):
    conversation, other = answer[0], make_client("admin")
    for client, place in (
        (other, answer),
        (other, (other.start(), answer[1])),
        (member, (conversation, member.turns(conversation)[0]["id"])),
        (member, (conversation, uuid.uuid4())),
    ):
        assert client.rate(*place, helpful=True).status_code == 404


def test_an_answer_is_rated_only_once_it_has_ended(asker, model, shop):
    conversation, release = asker.start(), hold_reply(model, ["Five", " days."], 1)
    with asker.socket(conversation) as socket:
        socket.send("ask", content=QUESTION)
        answer = socket.until("delta")[-1]["turn"]
        assert asker.rate(conversation, answer, helpful=True).status_code == 409
        release.set()
        socket.until("done")
        expect(asker.rate(conversation, answer, helpful=True))
        socket.send("resume", turn=answer, offset=0)
        assert socket.until("done")[-1]["turn"]["rating"]["helpful"] is True
