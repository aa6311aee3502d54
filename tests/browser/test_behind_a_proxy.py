"""The whole site at https://localhost:PORT/tools/chat/. The proxy serves nothing beside that."""

import re

import pytest
from playwright.sync_api import expect

from conversations.history.conversations import start_conversation
from tests.browser.chat_page import REFUNDS, ChatPage, choose_files
from tests.scripted_model import Reply
from tests.support.fixtures import PASSWORD


@pytest.fixture
def sign_in(visit, proxy, provider):
    failures = []

    def at(path, user):
        page = visit(proxy, path=proxy.url + path, ignore_https_errors=True)
        page.on(
            "response",
            lambda reply: reply.status >= 400 and failures.append((reply.status, reply.url)),
        )
        if user:
            page.get_by_label("Username").fill(user.username)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
        else:
            page.get_by_role("link", name="Sign in with Example ID").click()
        expect(page).to_have_url(proxy.url + path)
        page.wait_for_load_state()
        return page

    yield at
    assert not failures
    assert not proxy.strays


@pytest.mark.parametrize("cuts_prefix", [False, True])
def test_from_an_upload_to_a_streamed_answer(
    sign_in, proxy, make_user, model, cuts_prefix, proxied_server
):
    proxy.lead_to(proxied_server, cuts_prefix)
    page = sign_in("/documents/", make_user("staff", PASSWORD))
    choose_files(page, {"refunds.txt": REFUNDS.encode()})
    expect(page.locator("#documents .document-status")).to_have_text("Ready", timeout=60_000)
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket.url))
    page.get_by_role("link", name="New chat").first.click()
    page.wait_for_url(f"{proxy.url}/")
    chat = ChatPage(page)
    model.script(Reply(["Up to seven days", " [1]."]))
    chat.ask()
    assert page.url == f"{proxy.url}/c/{chat.conversation}/"
    assert sockets[0].startswith(proxy.url.replace("https", "wss"))
    page.reload()
    chat.text.locator("[data-source]").click()
    expect(chat.passage).to_contain_text(REFUNDS)
    cookies = {(cookie["path"], cookie["secure"]) for cookie in page.context.cookies()}
    assert cookies == {(f"{proxy.prefix}/", True)}


def test_every_page_links_only_inside_the_prefix(sign_in, proxy, make_user):
    page = sign_in("/", make_user("admin", PASSWORD))
    addresses = """() => [...document.querySelectorAll("*")].flatMap((element) =>
      [...element.attributes].map(({ value }) => value).filter((value) => value.startsWith("/")))"""
    links = "links => links.map((link) => link.origin + link.pathname)"
    seen, pages = set(), {page.url: page.url}
    while waiting := set(pages.values()) - seen:
        seen.add(address := waiting.pop())
        page.goto(address, wait_until="networkidle")
        assert not [a for a in page.evaluate(addresses) if not a.startswith(f"{proxy.prefix}/")]
        found = page.locator("a[href]:not([download])").evaluate_all(links)
        for link in found:
            if link.startswith(proxy.url) and not re.search("/(api|sso|export)/", link):
                pages.setdefault(re.sub(r"[0-9a-f-]{36}", "", link), link)  # one of each kind
    assert {f"{proxy.url}/{name}/" for name in ("memory", "people", "admin")} <= seen


def test_an_invitation_and_a_long_list(sign_in, proxy, make_user):
    admin = make_user("admin", PASSWORD)
    for number in range(101):
        start_conversation(admin, f"Chat {number}", False, None)
    page = sign_in("/people/", admin)
    page.get_by_role("button", name="Show older").click()
    expect(page.get_by_role("link", name="Chat 0", exact=True)).to_be_attached()
    page.get_by_role("button", name="Create link").click()
    assert f"{proxy.url}/join/" in page.content()


def test_single_sign_on_returns_to_the_page_that_was_asked_for(sign_in, provider, make_user):
    page = sign_in("/people/", make_user("admin", PASSWORD))
    page.get_by_label("Domain of verified addresses to admit").fill("example.org")
    page.get_by_role("button", name="Admit a domain").click()
    expect(page.get_by_text("Verified addresses at example.org")).to_be_visible()
    provider.claims |= {"email": "ann@example.org", "email_verified": True}
    page = sign_in("/account/", None)
    expect(page.get_by_role("main")).to_contain_text(provider.claims["preferred_username"])
    expect(page.get_by_label("Current password")).to_have_count(0)


def test_an_account_with_a_password_is_linked_to_single_sign_on(sign_in, make_user):
    user = make_user("staff", PASSWORD)
    page = sign_in("/account/", user)
    page.get_by_role("button", name="Link this account to Example ID").click()
    expect(page.get_by_text("You can now sign in with Example ID.")).to_be_visible()
    expect(sign_in("/account/", None).get_by_role("main")).to_contain_text(user.username)
