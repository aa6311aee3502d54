import io

import pytest
from django.core.management import call_command

from ragchat.accounts import sessions
from ragchat.accounts.users import change_access
from ragchat.audit.models import AuditEntry
from ragchat.base.rates import Rate
from tests.support.fixtures import PASSWORD


@pytest.fixture
def user(make_user):
    return make_user(password=PASSWORD)


def sign_in(browser, name, password=PASSWORD, query=""):
    return browser.post(f"/sign-in/{query}", {"username": name, "password": password})


def is_signed_in(browser):
    return browser.get("/api/v1/me/").status_code == 200


def test_a_name_signs_in_in_any_case_and_out_again(browse, user):
    browser = browse()
    assert sign_in(browser, user.username.upper())["Location"] == "/"
    assert is_signed_in(browser)
    assert AuditEntry.objects.filter(actor_id=user.pk, action="user.signed_in").exists()
    browser.post("/sign-out/")
    assert not is_signed_in(browser)


def test_a_wrong_password_and_an_unknown_name_read_alike(browse, user):
    for name, password in [(user.username, "wrong"), ("nobody-at-all", PASSWORD)]:
        assert "do not match" in sign_in(browse(), name, password).text


@pytest.mark.parametrize(
    ("target", "landing"),
    [("/account/", "/account/"), ("//other.example/", "/"), ("https://other.example/", "/")],
)
def test_signing_in_leads_only_to_this_site(browse, user, target, landing):
    assert sign_in(browse(), user.username, query=f"?next={target}")["Location"] == landing


def test_a_form_sent_while_signed_out_does_not_lead_back_to_its_address(browse):
    assert browse().post("/account/tokens/")["Location"] == "/sign-in/?next=/"


def test_ten_failures_lock_that_name_only(browse, user, make_user):
    browser = browse(REMOTE_ADDR="192.0.2.1")
    assert {sign_in(browser, user.username, "wrong").status_code for _ in range(10)} == {200}
    locked = sign_in(browser, user.username.upper())
    assert locked.status_code == 429
    assert 0 < int(locked["Retry-After"]) <= 300
    assert "Too many failed sign-ins" in locked.text
    assert sign_in(browser, make_user(password=PASSWORD).username).status_code == 302


def test_signing_in_well_is_not_counted(browse, user):
    assert {sign_in(browse(), user.username).status_code for _ in range(12)} == {302}


def test_an_address_that_tries_many_names_is_locked(browse, user, monkeypatch):
    monkeypatch.setattr(sessions, "_FAILURES_FROM_AN_ADDRESS", Rate(2, 300))
    browser = browse(REMOTE_ADDR="192.0.2.2")
    assert [sign_in(browser, name).status_code for name in "abc"] == [200, 200, 429]
    assert sign_in(browse(REMOTE_ADDR="192.0.2.3"), user.username).status_code == 302


def test_changing_a_password_signs_other_browsers_out(browse, user):
    here, elsewhere = browse(user), browse(user)

    def change(current, new):
        fields = {"current": current, "password": new, "repeated": new}
        return here.post("/account/password/", fields)

    assert "not your current password" in change("wrong", "another fine password").text
    assert "too short" in change(PASSWORD, "x7!").text
    assert is_signed_in(elsewhere)
    assert change(PASSWORD, "another fine password").status_code == 302
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)
    assert sign_in(browse(), user.username, "another fine password").status_code == 302


@pytest.mark.parametrize("keeps", [False, True])
@pytest.mark.parametrize("door", ["page", "command"])
def test_a_new_password_revokes_tokens_unless_they_are_kept(
    browse, make_client, monkeypatch, door, keeps
):
    client, other, new = make_client(password=PASSWORD), make_client(), "another fine password"
    assert client.get("me/").status_code == 200
    if door == "page":
        fields = {"current": PASSWORD, "password": new, "repeated": new}
        browse(client.user).post("/account/password/", fields | {"keep_tokens": keeps})
    else:
        monkeypatch.setattr("sys.stdin", io.StringIO(new))
        call_command("changepassword", client.user.username, keep_tokens=keeps)
    assert sign_in(browse(), client.user.username, new).status_code == 302
    assert client.get("me/").status_code == (200 if keeps else 401)
    assert other.get("me/").status_code == 200


def test_a_deactivated_person_is_out_and_cannot_come_back(browse, user, make_user):
    browser = browse(user)
    change_access(user, "member", False, make_user("admin"))
    assert not is_signed_in(browser)
    assert "has been deactivated" in sign_in(browser, user.username).text
    assert "do not match" in sign_in(browser, user.username, "a wrong guess").text
