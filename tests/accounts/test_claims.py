import random

import pytest

from ragchat.accounts import groups
from ragchat.accounts.claims import follow_claims
from ragchat.accounts.models import Group, User
from ragchat.audit.models import AuditEntry
from tests.accounts.test_single_sign_on import (  # noqa: F401 (fixtures)
    everyone_admitted,
    new_browser,
    post,
    provider,
    refusal,
    sign_on,
)
from tests.support.clients import expect
from tests.support.factors import add_factor

# ruff: noqa: F811


@pytest.fixture
def hr(admin, settings):
    settings.OIDC_GROUPS_CLAIM = "groups"
    return groups.create_group("HR", admin)


@pytest.fixture
def roles(settings):
    settings.OIDC_ROLES_CLAIM = "groups"
    settings.OIDC_ADMINS, settings.OIDC_STAFF = ["Chat Admins"], ["Editors"]


def names(user):
    return {group.name for group in user.groups.all()}


def test_claims_set_nothing_until_they_are_mapped(provider, sign_on, admin):
    groups.create_group("HR", admin)
    provider.claims |= {"groups": ["HR", "admin"], "roles": ["admin"]}
    user = sign_on()
    assert (names(user), user.role) == (set(), "member")


@pytest.mark.parametrize("afterwards", [{"groups": ["Other"]}, {"groups": None}, {}])
def test_a_group_taken_away_closes_its_collection(
    provider, new_browser, everyone_admitted, hr, browse, admin, afterwards
):
    body = {"name": "Pay", "groups": [str(hr.pk)]}
    pay = browse(admin).post("/api/v1/collections/", body, "application/json").json()["id"]
    who, earlier = dict(provider.claims), new_browser()
    provider.claims = who | {"groups": ["HR", "Unknown here"]}
    earlier.get("/sso/")
    expect(earlier.get(f"/api/v1/collections/{pay}/"))
    provider.claims = who | afterwards
    new_browser().get("/sso/")
    expect(earlier.get(f"/api/v1/collections/{pay}/"), 404)
    assert AuditEntry.objects.filter(action="group.member_removed", actor_id=None).count() == 1
    assert Group.objects.count() == 1


@pytest.mark.parametrize(
    ("path", "claims"),
    [
        ("groups", {"groups": "HR"}),
        ("groups", {"groups": [7, None, ["x"], "\x00", "HR"]}),
        ("groups", {"groups": ["0b1c"]}),
        ("roles", {"roles": {"HR": {"1": "example.org"}}}),
        ("realm_access.roles", {"realm_access": {"roles": ["HR"]}}),
        ("access.chat.app.roles", {"access": {"chat": {}, "chat.app": {"roles": ["HR"]}}}),
        ("https://example.org/groups", {"https://example.org/groups": ["HR"]}),
    ],
)
def test_the_shapes_that_providers_send(provider, sign_on, hr, settings, path, claims):
    settings.OIDC_GROUPS_CLAIM, settings.OIDC_GROUP_NAMES = path, {"0b1c": "HR"}
    provider.claims |= claims
    assert names(sign_on()) == {"HR"}


def test_userinfo_fills_in_and_its_failure_changes_nothing(provider, sign_on, refusal, hr):
    provider.userinfo = {"groups": ["HR"]}
    user = sign_on()
    assert names(user) == {"HR"}
    provider.userinfo = {"sub": "someone else"}
    refusal()
    provider.userinfo, provider.userinfo_status = {}, 500
    refusal()
    assert names(user) == {"HR"}


@pytest.mark.parametrize("overage", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_too_many_groups_give_none_and_say_so(provider, sign_on, new_browser, hr, roles, overage):
    who = dict(provider.claims)
    provider.claims = who | {"groups": ["HR", "Editors"]}
    user = sign_on()
    provider.claims = who | overage
    assert "more groups than" in new_browser().get("/sso/").text
    user.refresh_from_db()
    assert (names(user), user.role) == (set(), "member")
    assert AuditEntry.objects.filter(action="user.claims_incomplete").exists()


def test_roles_follow_but_the_last_admin_stays(provider, sign_on, roles, make_user):
    def role_with(*values):
        provider.claims["groups"] = values
        return sign_on().role

    User.objects.update(role="member")
    assert role_with("Editors") == "staff"
    assert role_with("Editors", "Chat Admins") == role_with() == "admin"
    assert AuditEntry.objects.filter(action="user.kept_as_last_admin").count() == 1
    make_user("admin")
    assert role_with("Admins") == "member"


def test_a_role_that_no_value_gives_is_left_alone(roles, settings, make_user, admin):
    settings.OIDC_ADMINS = []
    other = make_user("admin")
    follow_claims(other, {"groups": ["Editors"]})
    assert User.objects.get(pk=other.pk).role == "admin"


def test_a_person_has_what_was_last_named_and_what_only_an_admin_gave(hr, admin, make_user):
    chance, user = random.Random(1), make_user()
    every = [hr, *(groups.create_group(name, admin) for name in "ABC")]
    by_hand, named = set(), set()
    for _ in range(40):
        if chance.random() < 0.5:
            group = chance.choice(every)
            groups.add_member(group, user, admin)
            by_hand |= {group.name} - named
        else:
            named = {group.name for group in chance.sample(every, chance.randrange(3))}
            follow_claims(user, {"groups": list(named)})
            by_hand -= named
        assert names(user) == by_hand | named


def test_single_sign_on_asks_for_the_second_factor_too(sign_on, new_browser):
    _, recovery = add_factor(sign_on())
    browser = new_browser()
    assert "Enter your code" in browser.get("/sso/").text
    expect(browser.get("/api/v1/me/"), 401)
    post(browser, "/sign-in/code/", "/sign-in/code/", code=recovery[0])
    expect(browser.get("/api/v1/me/"))
