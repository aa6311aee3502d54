import uuid

import pytest

from conversations.models import Turn
from ragchat.accounts.models import User
from ragchat.audit.models import AuditEntry
from tests.scripted_model import Reply
from tests.support.browsing import cookie_headers, signed_in, submit
from tests.support.clients import expect, open_socket
from tests.support.fixtures import PASSWORD
from tests.support.in_process import finish_answers

pytestmark = pytest.mark.both_profiles


@pytest.fixture
def boss(make_client):
    return make_client("admin")


def change(boss, client, status=200, **fields):
    return expect(boss.patch(f"people/{client.user.pk}/", json=fields), status)


def new_group(boss, name):
    return expect(boss.post("groups/", json={"name": name}), 201)["id"]


def test_people_are_listed_and_changed(boss, member):
    hr, sales = new_group(boss, "HR"), new_group(boss, "Sales")
    person = change(boss, member, role="staff", groups=[hr, "Sales"])
    assert (person["role"], person["active"], person["groups"]) == ("staff", True, [hr, sales])
    assert person in expect(boss.get("people/"))["results"]
    found = boss.get("people/", params={"username": member.user.username.upper()})
    assert expect(found)["results"] == [person]
    assert change(boss, member, groups=[sales])["group_names"] == ["Sales"]
    assert change(boss, member, role="member")["groups"] == [sales]
    entries = AuditEntry.objects.filter(actor_id=boss.user.pk, subject_id=member.user.pk)
    assert entries.count() == 5


def test_a_group_has_members_and_opens_its_collection(boss, member):
    group = new_group(boss, "HR")
    expect(boss.post("groups/", json={"name": "hr"}), 409)
    files = expect(boss.post("collections/", json={"name": "Files", "groups": [group]}), 201)["id"]
    place = f"groups/{group}/members/{member.user.pk}/"
    for act, members, status in [
        (boss.http.put, [str(member.user.pk)], 200),
        (boss.delete, [], 404),
    ]:
        assert act(place).status_code == 204
        assert expect(boss.get(f"groups/{group}/"))["members"] == members
        assert member.get(f"collections/{files}/").status_code == status
    assert boss.delete(f"groups/{group}/").status_code == 204
    assert expect(boss.get("groups/"))["results"] == []


@pytest.mark.parametrize(
    "bad", [{"groups": ["Nope"]}, {"groups": [str(uuid.uuid4())]}, {"groups": "HR"}, {"active": 7}]
)
def test_a_bad_change_changes_nothing(boss, member, bad):
    change(boss, member, 400, role="admin", **bad)
    assert expect(member.get("me/"))["role"] == "member"


def test_the_last_admin_stays(boss):
    User.objects.exclude(pk=boss.user.pk).update(role="member")
    change(boss, boss, 409, active=False)
    change(boss, boss, 409, role="staff")


def test_deactivation_ends_everything_and_reactivation_brings_nothing_back(boss, make_client):
    client = make_client(password=PASSWORD)
    browser, chat = signed_in(client.server, client.user), client.start()
    by_cookie = open_socket(client.server, chat, cookie_headers(browser))
    with client.socket(chat) as first, by_cookie as second:
        assert change(boss, client, active=False)["active"] is False
        assert first.receive()["code"] == second.receive()["code"] == "signed_out"
    change(boss, client, active=True)
    assert client.get("me/").status_code == browser.get("/api/v1/me/").status_code == 401
    assert signed_in(client.server, client.user).get("/api/v1/me/").status_code == 200


def test_a_new_role_keeps_sessions_and_tokens(boss, make_client):
    client = make_client(password=PASSWORD)
    browser = signed_in(client.server, client.user)
    change(boss, client, role="staff", active=True)
    assert client.get("me/").status_code == browser.get("/api/v1/me/").status_code == 200


def test_deactivation_stops_an_answer_under_way(boss, asker, capable):
    capable.script(Reply(["Hello ", *["again "] * 200], delay=0.05))
    with asker.socket(asker.start()) as socket:
        socket.send("ask", content="Say hello")
        socket.read_until("Hello")
        change(boss.on(asker.server), asker, active=False)
    finish_answers()
    assert Turn.objects.get(role="assistant").status == "stopped"


def test_an_admin_who_deactivates_themselves_is_led_out(boss, make_user):
    leaver = make_user("admin", PASSWORD)
    browser = signed_in(boss.server, leaver)
    reply = submit(browser, "/people/", f"/people/{leaver.pk}/access/", role="admin")
    assert reply.headers["Location"] == "/sign-in/"
