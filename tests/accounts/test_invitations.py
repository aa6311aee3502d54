import re
import secrets

import pytest
from django.utils import timezone

from ragchat.accounts.invitations import accept_invitation, find_invitation, invite
from ragchat.accounts.models import User
from ragchat.accounts.users import change_access, new_user
from ragchat.base.errors import NotFound
from tests.support.fixtures import PASSWORD
from tests.support.traces import tables_holding


@pytest.fixture
def admin(make_user):
    return make_user("admin")


def join(browser, secret, name=None, password=PASSWORD):
    fields = {"username": name or secrets.token_hex(6), "password": password, "repeated": password}
    return browser.post(f"/join/{secret}/", fields)


def test_a_link_makes_one_account_with_its_role(browse, admin):
    page = browse(admin).post("/people/", {"role": "staff"}).text
    secret = re.search(r"http://localhost/join/([\w-]+)/", page)[1]
    assert not tables_holding(secret)
    browser = browse()
    assert join(browser, secret).status_code == 302
    assert browser.get("/api/v1/me/").json()["role"] == "staff"
    assert join(browse(), secret).status_code == 404


def test_of_two_people_with_one_link_only_the_first_joins(admin):
    invitation = find_invitation(invite("member", admin))
    accept_invitation(invitation, new_user("first-with-the-link"))
    with pytest.raises(NotFound):
        accept_invitation(invitation, new_user("second-with-the-link"))
    assert not User.objects.filter(username="second-with-the-link")


def test_a_refused_name_or_password_leaves_the_link_usable(browse, admin):
    secret = invite("member", admin)
    assert "username is taken" in join(browse(), secret, admin.username.upper()).text
    assert "too common" in join(browse(), secret, password="password").text
    assert join(browse(), secret).status_code == 302


def test_an_expired_link_is_dead(browse, admin):
    secret = invite("member", admin)
    admin.invitations.update(expires_at=timezone.now())
    assert join(browse(), secret).status_code == 404


def test_a_withdrawn_link_is_dead(browse, admin):
    secret = invite("member", admin)
    browse(admin).post(f"/people/invitations/{find_invitation(secret).pk}/withdraw/")
    assert join(browse(), secret).status_code == 404


def test_links_end_with_their_makers_right_to_invite(browse, admin, make_user):
    secret = invite("admin", admin)
    change_access(admin, "staff", True, make_user("admin"))
    assert join(browse(), secret).status_code == 404


def test_a_first_admin_link_is_dead_once_there_is_an_admin(browse, make_user):
    secret = invite("admin", None)
    make_user("admin")
    assert join(browse(), secret).status_code == 404
