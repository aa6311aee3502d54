import html
import re

import httpx2
import pytest
from django.test import override_settings

from conversations.governance.erasure.erasing import erase
from conversations.governance.models import Hold
from ragchat.accounts.identities import Person, account_of
from ragchat.accounts.models import Admission, Applicant, Identity, User
from ragchat.base.errors import Refusal
from tests.support import jobs
from tests.support.browsing import visitor
from tests.support.clients import expect, http_client
from tests.support.fixtures import PASSWORD
from tests.support.in_process import App
from tests.support.provider import Provider, new_key

PREFIX = "/tools/chat"


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def new_browser(provider, store):
    """The site is under a prefix, and the provider is reached over loopback."""
    own = {name.removeprefix("RAGCHAT_"): value for name, value in provider.settings.items()}
    site = App(PATH_PREFIX=PREFIX, FORCE_SCRIPT_NAME=PREFIX, **own)
    outside = {"http://127.0.0.1": httpx2.HTTPTransport(verify=False)}
    return lambda: http_client(site, PREFIX, mounts=outside, follow_redirects=True)


@pytest.fixture
def everyone_admitted(store):
    Admission.objects.create(domain="")


@pytest.fixture
def sign_on(new_browser, everyone_admitted):
    def as_whom():
        browser = new_browser()
        page = browser.get("/sso/")
        assert page.status_code == 200, page.text
        return User.objects.get(pk=expect(browser.get("/api/v1/me/"))["id"])

    return as_whom


@pytest.fixture
def refusal(new_browser):
    def words():
        browser, accounts = new_browser(), User.objects.count()
        page = browser.get("/sso/")
        assert page.status_code in (400, 503), page.text
        assert browser.get("/api/v1/me/").status_code == 401
        assert User.objects.count() == accounts
        return page.text

    return words


def post(browser, page, action, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(page).text)[1]
    origin = str(browser.base_url.copy_with(path="/")).rstrip("/")
    data = {"csrfmiddlewaretoken": token, **fields}
    return browser.post(action, data=data, headers={"Origin": origin})


def begin_linking(browser, user):
    post(browser, "/sign-in/", "/sign-in/", username=user.username, password=PASSWORD)
    page = post(browser, "/account/", "/sso/link/")
    assert page.status_code == 200, page.text
    return html.unescape(re.search(r'href="([^"]+)">Continue', page.text)[1])


def gets_in(browser):
    page = browser.get("/sso/")
    assert page.status_code in (200, 403), page.text
    return browser.get("/api/v1/me/").status_code == 200


@pytest.fixture
def as_admin(new_browser, make_user):
    browser, admin = new_browser(), make_user("admin", PASSWORD)
    post(browser, "/sign-in/", "/sign-in/", username=admin.username, password=PASSWORD)
    return lambda action, **fields: post(browser, "/people/", f"/people/{action}", **fields).text


def test_someone_uninvited_waits_until_an_admin_admits_them(provider, new_browser, as_admin):
    provider.claims["preferred_username"] = "<b>Zoë"
    assert "An admin has to admit you first" in new_browser().get("/sso/").text
    assert not gets_in(new_browser()) and User.objects.count() == 1
    assert "&lt;b&gt;Zoë" in as_admin("")
    as_admin(f"asking/{Applicant.objects.get().pk}/admit/")
    assert gets_in(new_browser())
    assert Identity.objects.get().user.role == "member" and not Applicant.objects.exists()


@pytest.mark.parametrize("source", ["claims", "userinfo"])
def test_a_domain_admits_only_its_own_verified_addresses(provider, new_browser, as_admin, source):
    assert "the part of an address after the @" in as_admin("admissions/", domain="ann@example.org")
    as_admin("admissions/", domain=" @Kiosk.org ")
    for email, verified, is_let_in in [
        ("ann@kiosk.org", False, False),
        ("ann@kiosk.org", "false", False),
        ("ann@notkiosk.org", True, False),
        ("ann@kiosk.org@other.example", True, False),
        ("ann@\N{KELVIN SIGN}iosk.org", True, False),
        ("Ann@KIOSK.org", True, True),
    ]:
        getattr(provider, source).update(email=email, email_verified=verified)
        assert gets_in(new_browser()) == is_let_in, email


def test_an_account_keeps_its_sign_in_when_admission_ends(provider, new_browser, as_admin):
    as_admin("admissions/everyone/")
    assert gets_in(new_browser())
    as_admin(f"admissions/{Admission.objects.get().pk}/end/")
    assert gets_in(new_browser())
    provider.reset()
    assert not gets_in(new_browser())


def test_a_refusal_outlasts_the_name_and_any_admission(provider, new_browser, as_admin, pass_time):
    assert not gets_in(new_browser())
    as_admin(f"asking/{Applicant.objects.get().pk}/refuse/")
    with pytest.raises(Refusal, match="admit you first"):
        account_of(Person(provider.issuer, "another", "Bo"))
    as_admin("admissions/everyone/")
    pass_time(days=31)
    jobs.sweep()
    assert list(Applicant.objects.values_list("name", "refused")) == [("", True)]
    assert "has refused you" in new_browser().get("/sso/").text


def test_a_new_person_is_a_member_and_keeps_the_account_under_a_new_name(provider, sign_on):
    provider.claims |= {"role": "admin", "groups": ["admin"]}
    user = sign_on()
    assert (user.username, user.role) == (provider.claims["preferred_username"], "member")
    assert not user.has_usable_password()
    provider.claims["preferred_username"] = "renamed"
    provider.key = provider.published_key = new_key()
    assert sign_on() == user


@pytest.mark.parametrize("claim", ["preferred_username", "email"])
def test_a_name_or_an_address_never_opens_an_existing_account(provider, sign_on, make_user, claim):
    admin = make_user("admin")
    provider.claims = {"sub": provider.claims["sub"], claim: admin.username.upper()}
    user = sign_on()
    assert user != admin and user.role == "member"
    assert user.username.startswith(f"{admin.username.upper()}-")


def test_the_same_subject_at_another_issuer_is_another_person(provider, sign_on):
    assert account_of(Person("https://old.example", provider.claims["sub"], "")) != sign_on()


@pytest.mark.parametrize(
    ("userinfo", "start"),
    [({"name": "Zoë <b> Ng"}, "Zoë-b-Ng"), ({}, "user-"), ({"name": "x" * 999}, "xxx")],
)
def test_any_name_or_none_makes_a_username(provider, sign_on, userinfo, start):
    del provider.claims["preferred_username"]
    provider.userinfo = userinfo
    assert sign_on().username.startswith(start)


@pytest.mark.parametrize("others", [[], ["client_secret_basic"]])
def test_a_client_whose_secret_is_taken_only_in_the_form(provider, sign_on, others):
    provider.metadata = {"token_endpoint_auth_methods_supported": [*others, "client_secret_post"]}
    provider.wants_secret_in_form = True
    assert sign_on().identities.get().subject == provider.claims["sub"]


def test_a_failing_userinfo_call_does_not_stop_a_sign_in(provider, sign_on):
    provider.userinfo_status = 500
    assert sign_on().identities.get().subject == provider.claims["sub"]


def test_a_closed_account_stays_closed(sign_on, refusal):
    User.objects.filter(pk=sign_on().pk).update(is_active=False)
    assert "account here is closed" in refusal()


def test_an_account_deleted_under_a_hold_stays_closed(sign_on, refusal):
    user = sign_on()
    Hold.objects.create(owner=user)
    erase(user, user)
    assert "account here is closed" in refusal()


def test_the_link_is_erased_with_the_account(provider, sign_on):
    user = sign_on()
    link = Identity.objects.filter(subject=provider.claims["sub"])
    assert link.exists()
    erase(user, user)
    assert not link.exists()
    assert sign_on() != user


def test_only_linked_accounts_get_in_where_that_is_set(everyone_admitted):
    known = account_of(Person("https://id.example", "known", ""))
    with override_settings(OIDC_LINKED_ONLY=True):
        assert account_of(Person("https://id.example", "known", "")) == known
        with pytest.raises(Refusal, match="invitation"):
            account_of(Person("https://id.example", "unknown", ""))


def test_a_sign_in_cannot_be_linked_to_a_second_account(sign_on, new_browser, make_user):
    first, browser = sign_on(), new_browser()
    page = browser.get(begin_linking(browser, make_user(password=PASSWORD)))
    assert page.status_code == 409 and "another account" in page.text
    assert sign_on() == first


def test_nothing_is_linked_after_signing_out(new_browser, make_user):
    user, browser = make_user(password=PASSWORD), new_browser()
    at_the_provider = begin_linking(browser, user)
    post(browser, "/account/", "/sign-out/")
    assert "nothing was linked" in browser.get(at_the_provider).text
    assert not user.identities.exists()


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ({"iss": "https://other.example"}, "iss"),
        ({"aud": "another-client"}, "aud"),
        ({"nonce": "stale"}, "nonce"),
        ({"exp": 1}, "expired"),
        ({"sub": ""}, "sub|empty"),
        ({"sub": "x" * 256}, "too long"),
        ({"sub": "a\x00b"}, "who you are"),
    ],
)
def test_a_token_that_is_not_for_this_sign_in_is_refused(provider, refusal, claims, words):
    provider.claims |= claims
    assert re.search(words, re.search(r'class="muted">(.*)</p>', refusal())[1])


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("key", new_key(), "bad_signature"),
        ("secret", "changed", "invalid_client"),
        ("refusal", "access_denied", "did not let you in (access_denied)"),
        ("metadata", {"issuer": "https://other.example"}, "https://other.example"),
        ("metadata", {"issuer": "https://id.example/{tenantid}/v2.0"}, "your own tenant"),
        ("fault", "hang up", "cannot be reached"),
        ("fault", "<html>Maintenance</html>", "could not be read"),
        ("fault", "[]", "could not be read"),
    ],
)
def test_a_provider_that_fails_is_explained(provider, refusal, name, value, words):
    setattr(provider, name, value)
    assert words in refusal()


def test_a_reply_works_once_and_only_in_the_browser_that_asked(new_browser, everyone_admitted):
    browser, other = new_browser(), new_browser()
    at_the_provider = browser.get("/sso/", follow_redirects=False).headers["Location"]
    reply = browser.get(at_the_provider, follow_redirects=False).headers["Location"]
    other.get("/sso/", follow_redirects=False)
    assert "another tab or browser" in other.get(reply).text
    assert browser.get(reply).status_code == 200
    assert "has expired" in browser.get(reply).text


@pytest.mark.parametrize("target", ["//other.example/", "/beside-the-prefix/"])
def test_it_returns_only_to_this_site(new_browser, everyone_admitted, target):
    assert new_browser().get("/sso/", params={"next": target}).url == f"{App.url}{PREFIX}/"


def test_it_is_not_there_unless_it_is_set(quoting_server):
    browser = visitor(quoting_server)
    assert browser.get("/sso/").status_code == browser.get("/sso/callback/").status_code == 404
    assert "/sso/" not in browser.get("/sign-in/").text
