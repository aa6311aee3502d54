import pytest

from conversations.governance.holds import lift_hold, place_hold
from conversations.governance.retention import apply_retention, set_retention
from ragchat.accounts.models import User
from ragchat.base.errors import Conflict, NotFound
from tests.support.clients import expect
from tests.support.erasing import decrypted_holding, personal_rows
from tests.support.remembering import ask_anew, consent, facts, imported, tell
from tests.support.traces import new_marker

pytestmark = pytest.mark.both_profiles


@pytest.fixture
def admin(make_user):
    return make_user("admin")


def test_what_is_deleted_under_a_hold_is_kept_unused_and_goes_when_it_ends(member, admin):
    marker = new_marker()
    conversation = tell(consent(member), f"I live in {marker.title()}.")
    place_hold(member.user, admin)
    receipt = expect(member.delete(f"conversations/{conversation}/"), 202)
    assert receipt["held"] and "legal hold" in receipt["note"]
    assert member.get(f"conversations/{conversation}/").status_code == 404
    assert not facts(member) and ask_anew(member, "Where do I live?")["declined"]
    assert decrypted_holding(member.user, marker) == {"governance.HeldRow"}
    kept = {row.table for row in member.user.held_rows.all() if marker in row.content.lower()}
    assert kept >= {"conversations.Turn", "conversations.Conversation", "memory.Fact"}

    assert (
        lift_hold(member.user, admin, preview=True).erased == lift_hold(member.user, admin).erased
    )
    assert not decrypted_holding(member.user, marker)
    assert len(expect(member.get("conversations/"))["results"]) == 1


def test_withdrawing_consent_under_a_hold_keeps_a_copy(member, admin):
    tell(consent(member), "I live in Leeds.")
    place_hold(member.user, admin)
    assert not facts(consent(consent(member, "off")))
    assert member.user.held_rows.filter(table="memory.Fact").count() == 1


def test_an_account_deleted_under_a_hold_is_closed_and_later_erased(member, admin):
    tell(member, "Hello")
    place_hold(member.user, admin)
    expect(member.delete("me/"), 202)
    assert member.get("me/").status_code == 401
    assert member.user.turns.count() == 2 and not User.objects.get(pk=member.user.pk).is_active
    assert lift_hold(member.user, admin).erased["accounts"] == 1
    assert not any(personal_rows(member.user).values())


def test_a_hold_stops_purges(member, admin, pass_time):
    imported(member, "Hello")
    member.user.conversations.update(updated_at="2020-01-01T00:00Z")
    place_hold(member.user, admin)
    set_retention(member.user, member.user, conversations=1)
    pass_time(days=2)
    assert apply_retention(admin).people_on_hold >= 1
    assert member.user.turns.exists()
    lift_hold(member.user, admin)
    apply_retention(admin)
    assert not member.user.turns.exists()


def test_a_hold_is_placed_and_lifted_once(member, admin):
    place_hold(member.user, admin)
    with pytest.raises(Conflict):
        place_hold(member.user, admin)
    lift_hold(member.user, admin)
    with pytest.raises(NotFound):
        lift_hold(member.user, admin)
