import pytest

from tests.support.clients import expect
from tests.support.jobs import sweep
from tests.support.remembering import tell


def put(client, query="", **days):
    return client.http.put(f"me/retention/{query}", json=days)


def test_a_shorter_period_is_counted_confirmed_and_can_be_undone_for_a_day(
    member, make_client, pass_time
):
    for client in (member, make_client()):
        tell(client, "Hello")
    expect(put(member, conversations=30))
    pass_time(days=2, hours=12)  # not yet three days old, but it will be
    preview = expect(put(member, "?preview=true", conversations=3))
    assert (preview["conversations"], preview["would_erase"]["conversations"]) == (30, 1)
    assert "conversations: 1" in expect(put(member, conversations=3), 409)["detail"]

    saved = expect(put(member, "?confirm=true", conversations=3))
    assert (saved["conversations"], saved["earlier"]) == (3, {"conversations": 30})
    pass_time(hours=23)
    sweep()
    assert expect(put(member, **saved["earlier"]))["applies_at"] is None
    pass_time(days=2)
    sweep()
    assert member.user.conversations.exists()

    expect(put(member, "?confirm=true", conversations=3))
    pass_time(hours=25)
    sweep()
    assert not member.user.conversations.exists()


def test_a_second_shortening_has_its_own_day_and_undoes_to_what_is_in_force(member, pass_time):
    expect(put(member, conversations=30))
    pass_time(days=2)
    first = expect(put(member, conversations=20))
    pass_time(hours=20)
    assert expect(put(member, conversations=25))["applies_at"] == first["applies_at"]
    second = expect(put(member, conversations=3))
    assert second["applies_at"] > first["applies_at"] and second["earlier"] == {"conversations": 30}


def test_a_person_sets_and_clears_only_their_own_periods(member, make_client):
    assert expect(put(member, conversations=30))["conversations"] == 30
    assert expect(put(member, facts=7))["conversations"] == 30
    others = expect(make_client().get("me/retention/"))
    assert others["conversations"] is others["organisation"]["conversations"] is None
    kept = expect(put(member, conversations=None))
    assert (kept["conversations"], kept["facts"]) == (None, 7)


def test_a_longer_period_than_the_organisations_is_refused(member):
    limit = expect(member.get("me/retention/"))["organisation"]["traces"]
    assert str(limit) in expect(put(member, traces=limit + 1), 400)["detail"]
    assert expect(member.get("me/retention/"))["traces"] is None


@pytest.mark.parametrize(
    "days", [{"facts": 0}, {"facts": 10**12}, {"facts": "soon"}, {"audit_entries": 1}]
)
def test_a_bad_period_is_refused_by_name(member, days):
    assert "facts" in expect(put(member, **days), 400)["detail"]
