"""axe, on every page that a GET shows, found from the URL conf."""

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from conversations.governance.access_reasons import start_look
from tests.admin.test_every_route import addresses
from tests.browser.chat_page import QUESTION, ChatPage
from tests.scripted_model import Reply
from tests.support.assisting import calling

# Only the violations come back: the whole report takes longer to carry than to make.
VIOLATIONS = "axe.run({resultTypes: ['violations']}).then((report) => report.violations)"


def serious_faults(page):
    faults = set()
    page.evaluate(f"() => {{ {AXE_SCRIPT} }}")
    for scheme, width in [("light", 1280), ("dark", 390)]:
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 800})
        faults |= {
            f"{page.url} {scheme}: {fault['id']} at {node['target']}"
            for fault in page.evaluate(VIOLATIONS)
            for node in fault["nodes"]
            if fault["impact"] in ("serious", "critical")
        }
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.add(f"{page.url} {scheme}: wider than the screen")
    return faults


def test_no_page_has_a_serious_fault(visit, subject, admin, refunds):
    server = subject.client.server
    subject.client.ask(subject.conversation, QUESTION)
    start_look(subject.user, admin, "An access request", "content")
    faults, seen = serious_faults(visit(server, None, "/sign-in/")), set()
    for user in (subject.user, admin):
        page = visit(server, user)
        for address in sorted({address for address, _ in addresses(subject)} - seen):
            found = page.request.get(address, max_redirects=0)
            if found.ok and found.headers["content-type"].startswith("text/html"):
                seen.add(address)
                page.goto(address, wait_until="networkidle")
                faults |= serious_faults(page)
    assert seen >= {"/", "/privacy/", "/documents/", "/admin/", subject.page}
    assert not faults, "\n".join(sorted(faults))


def test_nor_has_an_answer_that_is_unfolded_or_waits_for_approval(
    visit, asker, model, setup, weather, refunds
):
    conversation = asker.start(assistant=setup.with_tools(weather[0]))
    chat = ChatPage(visit(asker.server, asker.user, f"/c/{conversation}/"))
    chat.ask()
    chat.button("Why this answer").click()
    model.script(calling("weather__forecast", {"city": "Leeds"}))
    chat.send("What will the weather be in Leeds?")
    expect(chat.button("Allow")).to_be_visible()
    assert not serious_faults(chat.page)
    chat.button("Stop").click()
    chat.expect_status("stopped")


def test_nor_have_versions_an_edit_a_cited_document_or_the_shortcuts(chat, model):
    model.default = Reply(["Refunds take 5 to 7 days [1]."])
    chat.ask()
    chat.button("Regenerate the answer").click()
    expect(chat.button("Previous version")).to_be_enabled()
    chat.button("Edit this question").click()
    chat.button("Shortcuts").click()
    assert not serious_faults(chat.page)
    chat.button("Close").click()
    chat.button("Source 1").click()  # at a phone's width by now, so it stays open as a sheet
    expect(chat.passage.locator("mark")).to_be_visible()
    found = chat.page.evaluate(VIOLATIONS)
    assert not [fault["id"] for fault in found if fault["impact"] in ("serious", "critical")]
