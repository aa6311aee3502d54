from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from django.db import connection

from ragchat.accounts.models import User
from ragchat.accounts.users import change_access
from ragchat.base.errors import Conflict

ADMINS = User.objects.filter(role="admin", is_active=True)


@pytest.fixture
def last_admin(make_user):
    ADMINS.update(role="member")
    return make_user("admin")


@pytest.mark.parametrize("access", [{"role": "staff", "active": "on"}, {"role": "admin"}])
def test_the_last_admin_cannot_step_down(browse, last_admin, access):
    page = browse(last_admin).post(f"/people/{last_admin.pk}/access/", access, follow=True)
    assert "This is the last admin" in page.text
    assert list(ADMINS.all()) == [last_admin]


def test_the_last_admin_can_leave_only_once_there_is_another(browse, last_admin, make_user):
    browser = browse(last_admin)
    assert browser.delete("/api/v1/me/?preview=true").status_code == 409
    assert browser.delete("/api/v1/me/").status_code == 409
    heir = make_user()
    browser.post(f"/people/{heir.pk}/access/", {"role": "admin", "active": "on"})
    assert browser.delete("/api/v1/me/").status_code == 200
    assert list(ADMINS.all()) == [heir]


def test_two_admins_cannot_remove_each_other(last_admin, make_user):
    def demote(user, actor):
        with closing(connection), suppress(Conflict):
            change_access(user, "member", True, actor)

    pair = [last_admin, make_user("admin")]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(demote, pair, reversed(pair)))
    assert ADMINS.count() == 1
