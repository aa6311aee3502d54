import pytest

from tests.support.clients import expect


def put(client, **days):
    return client.http.put("me/retention/", json=days)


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
