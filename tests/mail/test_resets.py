import re

import pytest

from ragchat.accounts.models import Letter, User
from ragchat.accounts.users import change_access, set_password
from ragchat.audit.models import AuditEntry
from tests.support.fixtures import PASSWORD
from tests.support.jobs import drain
from tests.support.mailbox import SITE, text_of
from tests.support.traces import tables_holding

ANN = "ann@example.org"
NEW = {"password": "another long password", "repeated": "another long password"}


def mailed_path(browse, mailbox):
    browse().post("/reset/", {"address": "Ann@Example.org "}, headers={"host": "127.0.0.1:9"})
    drain()
    assert mailbox.link(ANN).startswith(f"{SITE}/reset/")
    return mailbox.link(ANN).removeprefix(SITE)


def admins_path(office, user):
    page = office.post(f"/people/{user.pk}/reset-link/").text
    return re.search(r"/reset/[\w-]+/", page)[0]


@pytest.mark.both_profiles
def test_a_link_works_once_ends_sessions_and_tokens_and_signs_nobody_in(browse, mailbox, ann):
    elsewhere, browser, path = browse(ann.user), browse(), mailed_path(browse, mailbox)
    assert ann.user.username in text_of(mailbox.messages[-1])
    assert not tables_holding(path.split("/")[2])
    assert "too short" in browser.post(path, {"password": "a", "repeated": "a"}).text
    assert "Your password is changed" in browser.post(path, NEW).text
    assert browser.get("/account/").status_code == elsewhere.get("/account/").status_code == 302
    assert ann.get("me/").status_code == 401
    assert browser.post(path, NEW).status_code == 404
    assert User.objects.get(email=ANN).check_password(NEW["password"])
    drain()
    assert mailbox.subjects(ANN) == ["Reset your password", "Your password was reset"]


@pytest.mark.parametrize("event", ["an hour", "password", "address", "deactivation", "newer"])
def test_what_ends_a_link(browse, office, admin, mailbox, ann, pass_time, event):
    path = mailed_path(browse, mailbox)
    assert browse().get(path).status_code == 200
    {
        "an hour": lambda: pass_time(minutes=61),
        "password": lambda: set_password(ann.user, "yet another password", None),
        "address": lambda: office.post(f"/people/{ann.user.pk}/recovery/", {"address": ""}),
        "deactivation": lambda: [change_access(ann.user, "member", on, admin) for on in (0, 1)],
        "newer": lambda: mailed_path(browse, mailbox),
    }[event]()
    assert browse().post(path, NEW).status_code == 404


def test_asking_shows_nothing_of_who_has_an_account(browse, mailbox, ann):
    def replies(address):
        pages = [browse().post("/reset/", {"address": address}) for _ in range(4)]
        return [page.status_code for page in pages], pages[0].text

    assert replies(ANN) == (known := replies("nobody@example.org"))
    assert known[0] == [200, 200, 200, 429]
    assert not mailbox.messages
    drain()
    assert {message["To"] for message in mailbox.messages} == {ANN}
    assert not Letter.objects.exists()


@pytest.mark.parametrize("kind", ["deactivated", "single sign-on"])
def test_some_accounts_get_no_password(browse, office, admin, mailbox, ann, kind):
    if kind == "deactivated":
        change_access(ann.user, "member", False, admin)
    else:
        ann.user.identities.create(issuer="https://id.example", subject="ann")
        ann.user.set_unusable_password()
        ann.user.save()
    browse().post("/reset/", {"address": ANN})
    refused = office.post(f"/people/{ann.user.pk}/reset-link/")
    drain()
    assert refused.status_code == 400 and kind in refused.text
    assert not mailbox.messages


def test_an_admins_link_needs_no_email_and_is_audited_and_shown(browse, office, admin, ann):
    assert "Ask an admin" in browse().get("/reset/").text
    assert browse().post(admins_path(office, ann.user), NEW).status_code == 200
    assert AuditEntry.objects.get(action="user.reset_link_made").actor_id == admin.pk
    page = browse(User.objects.get(email=ANN)).get("/account/").text
    assert "An admin made a reset link" in page and "reset with an admin’s link" in page
    assert office.post(f"/people/{admin.pk}/reset-link/").status_code == 400


def test_an_admins_link_outlasts_a_strangers_request_but_not_the_admins_role(
    browse, office, admin, make_user, mailbox, ann
):
    path = admins_path(office, ann.user)
    mailed_path(browse, mailbox)
    assert browse().get(path).status_code == 200
    change_access(admin, "staff", True, make_user("admin"))
    assert browse().get(path).status_code == 404


def test_a_new_address_needs_the_password_and_its_link(browse, make_user, mailbox, ann):
    browser, new = browse(ann.user), "ann@example.net"
    wrong = browser.post("/account/email/", {"address": new, "own_password": "a guess"})
    assert "not your password" in wrong.text and not Letter.objects.exists()
    browser.post("/account/email/", {"address": new, "own_password": PASSWORD})
    drain()
    path = mailbox.link(new).removeprefix(SITE)
    assert browse(make_user()).post(path).status_code == 404
    assert browser.get(path).status_code == 200 and User.objects.filter(email=ANN).exists()
    assert browser.post(path).status_code == 302
    drain()
    assert User.objects.get(email=new) == ann.user
    assert mailbox.subjects(ANN) == ["Your address was changed"]


def test_an_address_that_an_admin_sets_is_shown_and_is_one_accounts(browse, office, make_user, ann):
    other = make_user()
    page = f"/people/{other.pk}/recovery/"
    assert "already has this address" in office.post(page, {"address": ANN.upper()}).text
    office.post(page, {"address": "bo@example.org"})
    assert "An admin changed your address" in browse(other).get("/account/").text
