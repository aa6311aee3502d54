import hashlib
import io
import re

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ragchat.accounts.models import User
from ragchat.accounts.tokens import issue_token
from ragchat.accounts.users import change_access
from ragchat.base.errors import Refusal
from tests.support.traces import tables_holding


def me(browser, token):
    return browser.get("/api/v1/me/", headers={"Authorization": f"Bearer {token}"})


def test_a_token_is_shown_once_and_stored_hashed(browse, make_user):
    user = make_user()
    browser = browse(user)
    token = re.search(r"rc_[\w-]{43}", browser.post("/account/tokens/", {"name": "CI"}).text)[0]
    assert me(browse(), token).json()["username"] == user.username
    assert token not in browser.get("/account/").text
    assert tables_holding(hashlib.sha256(token.encode()).hexdigest()) == {"accounts_apitoken"}
    assert not tables_holding(token)


def test_only_its_owner_revokes_a_token(browse, make_user):
    user = make_user()
    token = issue_token(user, "CI")
    revoke = f"/account/tokens/{user.tokens.get().pk}/revoke/"
    assert browse(make_user("admin")).post(revoke).status_code == 404
    assert me(browse(), token).status_code == 200
    browse(user).post(revoke)
    refusal = me(browse(), token)
    assert (refusal.status_code, refusal["WWW-Authenticate"]) == (401, "Bearer")
    assert "revoked" in refusal.json()["detail"]


def test_a_deactivated_persons_token_is_refused(browse, make_user):
    user = make_user()
    token = issue_token(user, "CI")
    change_access(user, "member", False, make_user("admin"))
    assert me(browse(), token).status_code == 401


def test_a_token_expires(browse, make_user, pass_time):
    user = make_user()
    page = browse(user).post("/account/tokens/", {"name": "CI", "days": 7})
    token, lasting = re.search(r"rc_[\w-]{43}", page.text)[0], issue_token(user, "Lasting")
    pass_time(days=6, hours=23)
    assert me(browse(), token).status_code == 200
    pass_time(hours=2)
    assert "expired" in me(browse(), token).json()["detail"]
    assert me(browse(), lasting).status_code == 200
    assert browse(user).get("/account/").text.count(">Expired<") == 1


def test_the_command_makes_a_token_that_expires_or_nothing(store):
    with pytest.raises(Refusal, match="from 1 to"):
        call_command("adduser", "robot", token=True, token_days=0)
    call_command("adduser", "robot", token=True, token_days=2, stdout=io.StringIO())
    assert User.objects.get(username="robot").tokens.get().expires_at


def test_last_use_is_shown_and_seldom_written(browse, make_user, pass_time):
    user = make_user()
    token = issue_token(user, "CI")
    assert "no use recorded" in browse(user).get("/account/").text
    for _ in range(2):
        with CaptureQueriesContext(connection) as queries:
            assert {me(browse(), token).status_code for _ in range(5)} == {200}
            assert sum(query["sql"].startswith("UPDATE") for query in queries) == 1
        pass_time(minutes=11)
    assert "last used" in browse(user).get("/account/").text
