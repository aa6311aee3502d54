import pytest
from django.core import checks

from conversations.doors.admin.base import BaseAdmin
from conversations.doors.admin.erasing import ErasingAdmin
from conversations.doors.admin.urls import site
from conversations.governance.policies import POLICIES
from tests.support.browsing import submit, visitor
from tests.support.fixtures import PASSWORD


def test_every_model_admin_keeps_out_of_djangos_log_and_erases_what_is_personal():
    assert site._registry
    for model, model_admin in site._registry.items():
        assert isinstance(model_admin, BaseAdmin), model
        if POLICIES[model._meta.label].person and "delete" in model_admin.allows:
            assert isinstance(model_admin, ErasingAdmin), model
    assert not checks.run_checks(tags=[checks.Tags.admin])


def test_the_way_in_is_ragchats_own_sign_in(quoting_server, make_user):
    credentials = {"username": make_user("admin", PASSWORD).username, "password": PASSWORD}
    browser = visitor(quoting_server)
    assert submit(browser, "/sign-in/", "/admin/login/", **credentials).status_code == 302
    door = browser.get("/admin/").headers["Location"]
    assert door == "/sign-in/?next=/admin/"
    assert submit(browser, door, **credentials).headers["Location"] == "/admin/"
    assert browser.get("/admin/").status_code == 200


@pytest.mark.parametrize("role", ["member", "staff", "admin"])
def test_only_an_admins_sidebar_leads_there(browse, make_user, role):
    assert ('href="/admin/"' in browse(make_user(role)).get("/").text) == (role == "admin")


@pytest.mark.parametrize(
    "query",
    [
        "accounts/user/?password__startswith=p",
        "accounts/user/?key__wrapped__isnull=0",
        "memory/fact/?text=x",
        "memory/fact/?owner__password__startswith=p",
    ],
)
def test_a_list_filters_only_by_what_it_offers(office, query):
    assert office.get(f"/admin/{query}").status_code == 400


@pytest.mark.parametrize(
    "query",
    [
        "accounts/user/?q=%00",
        "accounts/user/?role__exact=%00",
        "accounts/user/?role__nonsense=1",
        "accounts/user/?standing=what&p=-3&o=99",
        "accounts/user/nonsense/change/",
        "accounts/user/nonsense/delete/",
        "memory/fact/nonsense/change/",
        "governance/wording/99999999999999999999/change/",
        "retention/?runs=x",
        "retention/runs/99999999999999999999/",
        "audit/?action=%00&person=%00&since=x&entries=1e9",
        "audit/?since=0001-01-01&until=9999-12-31",
        "audit/export/?since=x",
    ],
)
def test_a_mistyped_address_is_no_server_error(office, query):
    assert office.get(f"/admin/{query}").status_code < 500
