"""A restore brings back no spent code or old factor, and opens no account to a password alone."""

import pytest

from ragchat.accounts import groups, second_factors
from ragchat.accounts.models import SecondFactor
from ragchat.accounts.users import change_access
from ragchat.base.errors import Refusal
from tests.support.factors import add_factor

pytestmark = pytest.mark.both_profiles


def works(user, code):
    try:
        second_factors.use_code(SecondFactor.objects.get(user=user), code)
    except Refusal:
        return False
    return True


def test_factors_and_the_requirement(make_user, admin, back_up, restore, pass_time):
    kept, replaced, cleared, added = (make_user() for _ in range(4))
    (app, codes), (old_app, old_codes), _ = map(add_factor, (kept, replaced, cleared))
    backup = back_up()
    pass_time(seconds=60)
    spent = app.now()
    assert works(kept, codes[0]) and works(kept, spent)
    for user in (replaced, cleared):
        second_factors.clear(user, admin)
    for user in (replaced, added):
        add_factor(user)
    second_factors.require("passwords", admin)

    printed = restore(backup)

    assert [works(kept, code) for code in (spent, *codes[:2])] == [False, False, True]
    assert not works(replaced, old_app.now()) and not works(replaced, old_codes[0])
    assert {factor.user for factor in SecondFactor.objects.all()} == {kept, replaced, added}
    assert second_factors.required_of() == "passwords"
    both = ", ".join(sorted([replaced.username, added.username]))
    assert f"`ragchat clearfactor NAME`: 2 ({both})" in printed
    assert f"Second factors removed: 1 ({cleared.username})" in printed
    assert "Two-factor sign-in required again" in printed
    pass_time(seconds=60)
    assert works(kept, app.now())


def test_what_deactivation_and_the_provider_ended(member, make_user, admin, back_up, restore):
    user, (hr, sales) = make_user(), (groups.create_group(name, admin) for name in ("HR", "Sales"))
    groups.set_groups(user, [hr.pk, sales.pk], admin)
    backup = back_up()
    for active in (False, True):
        change_access(member.user, "member", active, admin)
    groups.set_groups(user, [hr.pk, sales.pk], None)
    groups.set_groups(user, [hr.pk], None)
    restore(backup)
    assert member.get("me/").status_code == 401
    assert list(user.groups.all()) == [hr]
    groups.set_groups(user, [], None)
    assert not user.groups.exists()
