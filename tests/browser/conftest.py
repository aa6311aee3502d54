"""A real Chromium. A script error or a breach of the content security policy fails the test."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.chat_page import REFUNDS, ChatPage

REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) => {
  reportError(new Error(`CSP: ${event.violatedDirective} ${event.blockedURI}`));
});"""
DESKTOP = {"viewport": {"width": 1280, "height": 800}}


@pytest.fixture(scope="package")
def browser(find_program):
    """Ends with this package, since its event loop upsets asyncio.run and the ORM elsewhere."""
    from django.db import connections

    # The first opens a page in a fraction of the others' time.
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    program = find_program(*names)
    expect.set_options(timeout=15_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(executable_path=program)
        connections.close_all()


@pytest.fixture
def visit(browser, real_servers):
    """Opens a page in a fresh browser profile, signed in if a user is given."""
    contexts, errors = [], []

    def open_page(server, user=None, path="/", **options):
        context = browser.new_context(base_url=server.url, **DESKTOP | options)
        contexts.append(context)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("weberror", lambda error: errors.append(error.error))
        if user:
            cookie = {"name": "ragchat_session", "value": session_of(user), "url": server.url}
            context.add_cookies([cookie])
        page = context.new_page()
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def refunds(add_documents):
    return add_documents({"refunds.txt": REFUNDS})


@pytest.fixture
def chat(visit, refunds, asker):
    """A member's new chat, answered by the scripted model."""
    return ChatPage(visit(asker.server, asker.user))


def session_of(user):
    """Skips the form, whose password hashing is slow on purpose."""
    from django.test import Client

    client = Client()
    client.force_login(user)
    return client.cookies["ragchat_session"].value
