import hashlib
import re

from ragchat.accounts.tokens import issue_token
from ragchat.accounts.users import change_access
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
