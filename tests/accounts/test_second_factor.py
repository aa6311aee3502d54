import io
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pyotp
import pytest
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection
from websockets.exceptions import InvalidStatus

from ragchat.accounts.models import SecondFactor
from ragchat.accounts.second_factors import require, use_code
from ragchat.accounts.users import change_access, set_password
from ragchat.audit.models import AuditEntry
from ragchat.base.errors import Refusal
from tests.accounts.test_sessions import is_signed_in, sign_in
from tests.support.browsing import cookie_headers, signed_in
from tests.support.clients import open_socket
from tests.support.factors import add_factor
from tests.support.fixtures import PASSWORD
from tests.support.traces import tables_holding

PAGE, CODE = "/account/two-factor/", "/sign-in/code/"
RECOVERY_CODE = r"\b[a-z2-7]{4}(?:-[a-z2-7]{4}){3}(?=\n|<)"


@pytest.fixture
def user(make_user):
    return make_user(password=PASSWORD)


@pytest.fixture
def gets_in(browse, user):
    def attempt(code):
        browser = browse()
        assert sign_in(browser, user.username)["Location"].startswith(CODE)
        assert not is_signed_in(browser)
        browser.post(CODE, {"code": code})
        return is_signed_in(browser)

    return attempt


def offered_app(browser):
    key = re.search(r'id="setup-key">(.*?)<', browser.get(PAGE).text)[1]
    return pyotp.TOTP(key.replace(" ", ""))


def test_setting_up_takes_the_password_and_a_code_and_stores_no_secret_plainly(browse, user):
    here, elsewhere = browse(), browse()
    for browser in (here, elsewhere):
        sign_in(browser, user.username)
    app = offered_app(here)
    assert app.secret not in str([each.get_decoded() for each in Session.objects.all()])
    assert "not your password" in here.post(PAGE, {"code": app.now(), "password": "x"}).text
    assert "is not the app" in here.post(PAGE, {"code": "é12", "password": PASSWORD}).text
    page = here.post(PAGE, {"code": app.now(), "password": PASSWORD})
    codes = re.findall(RECOVERY_CODE, page.text)
    assert len(set(codes)) == 10 and codes[0] not in here.get(PAGE).text
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)
    for secret in (app.secret, codes[0], codes[0].replace("-", "")):
        assert not tables_holding(secret)


def test_each_code_works_once(user, gets_in, pass_time):
    app, recovery = add_factor(user)
    assert not gets_in(app.now())
    pass_time(seconds=60)
    code = app.now()
    assert gets_in(f"{code[:3]} {code[3:]}") and not gets_in(code)
    assert gets_in(recovery[0].upper()) and not gets_in(recovery[0])
    assert AuditEntry.objects.filter(action="second_factor.recovery_code_used").count() == 1


@pytest.mark.both_profiles
def test_of_requests_with_one_code_only_one_succeeds(user, pass_time):
    def attempt(code):
        with closing(connection), suppress(Refusal):
            use_code(SecondFactor.objects.get(), code)
            return code

    app, recovery = add_factor(user)
    pass_time(seconds=60)
    codes = [app.now(), recovery[0]]
    with ThreadPoolExecutor(4) as threads:
        assert sorted(filter(None, threads.map(attempt, codes * 2))) == sorted(codes)


def test_tries_are_limited_across_browsers_and_over_a_day(browse, user, gets_in, pass_time):
    _, recovery = add_factor(user)
    for _ in range(6):
        assert not any(gets_in(code) for code in ["wrong"] * 5 + [recovery[0]])
        pass_time(minutes=6)
    browser = browse()
    sign_in(browser, user.username)
    refusal = browser.post(CODE, {"code": recovery[0]})
    assert refusal.status_code == 429 and int(refusal["Retry-After"]) > 3600
    pass_time(days=1)
    assert gets_in(recovery[0])


def test_the_code_leads_where_they_were_going(browse, user):
    _, recovery = add_factor(user)
    browser = browse()
    asking = sign_in(browser, user.username, query="?next=/account/")["Location"]
    assert "codes left: 9" in browser.post(asking, {"code": recovery[0]}, follow=True).text
    assert browser.get(asking)["Location"] == "/account/"


@pytest.mark.parametrize("event", ["time", "new password", "deactivation"])
def test_a_half_finished_sign_in_lapses(browse, user, admin, pass_time, event):
    _, recovery = add_factor(user)
    browser = browse()
    sign_in(browser, user.username)
    if event == "time":
        pass_time(minutes=11)
    elif event == "new password":
        set_password(user, "another fine password", None)
    else:
        change_access(user, "member", False, admin)
        change_access(user, "member", True, admin)
    browser.post(CODE, {"code": recovery[0]})
    assert not is_signed_in(browser)


def test_renewing_and_removing_take_a_code(browse, user, gets_in):
    _, old = add_factor(user)
    browser = browse(user)
    assert "is wrong" in browser.post(PAGE, {"action": "remove", "code": "000"}).text
    new = re.findall(RECOVERY_CODE, browser.post(PAGE, {"action": "renew", "code": old[0]}).text)
    assert gets_in(new[0]) and not gets_in(old[1])
    browser.post(PAGE, {"action": "remove", "code": new[1]})
    assert sign_in(browse(), user.username)["Location"] == "/"


@pytest.mark.parametrize("door", ["page", "api", "command"])
def test_a_lost_factor_is_cleared(browse, user, admin, door):
    _, recovery = add_factor(user)
    lost_phone = browse()
    sign_in(lost_phone, user.username)
    lost_phone.post(CODE, {"code": recovery[0]})
    assert is_signed_in(lost_phone)
    if door == "page":
        browse(admin).post(f"/people/{user.pk}/two-factor/clear/")
    elif door == "api":
        assert browse(admin).delete(f"/api/v1/people/{user.pk}/two-factor/").status_code == 204
    else:
        call_command("clearfactor", user.username, stdout=io.StringIO())
    entry = AuditEntry.objects.get(action="second_factor.cleared", subject_id=user.pk)
    assert entry.actor_id == (None if door == "command" else admin.pk)
    assert not is_signed_in(lost_phone)
    assert sign_in(browse(), user.username)["Location"] == "/"


def test_an_admin_needs_a_code_for_their_own(browse, admin):
    add_factor(admin)
    assert browse(admin).delete(f"/api/v1/people/{admin.pk}/two-factor/").status_code == 400


@pytest.mark.parametrize(
    ("of", "let_in"),
    [("nobody", [True, True]), ("passwords", [False, True]), ("everyone", [False, False])],
)
def test_whom_it_is_required_of(browse, user, make_user, admin, of, let_in):
    browse(admin).post("/people/two-factor/", {"of": of})
    assert [is_signed_in(browse(each)) for each in (user, make_user())] == let_in


def test_requiring_it_closes_a_browsers_socket_and_leaves_tokens(make_client, admin):
    client = make_client(password=PASSWORD)
    browser, chat = signed_in(client.server, client.user), client.start()
    with open_socket(client.server, chat, cookie_headers(browser)) as socket:
        require("everyone", admin)
        assert socket.receive()["code"] == "signed_out"
    with pytest.raises(InvalidStatus), open_socket(client.server, chat, cookie_headers(browser)):
        pass
    assert client.get("me/").status_code == 200
    assert browser.get("/account/", headers=client.headers).headers["Location"] == PAGE
    add_factor(client.user, browser.cookies["ragchat_session"])
    assert browser.get("/account/").status_code == 200
