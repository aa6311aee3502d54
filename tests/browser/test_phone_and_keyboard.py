from playwright.sync_api import expect

from tests.browser.chat_page import PHONE, QUESTION, REFUNDS, ChatPage, hold_reply
from tests.scripted_model import Reply


def test_a_phone_has_a_drawer_and_only_tables_and_code_scroll_sideways(
    visit, refunds, asker, model
):
    table = f"{'| Heading ' * 8}|\n{'|---' * 8}|\n{'| cell ' * 8}|"
    model.script(Reply([f"See [1].\n\n{table}\n\n```\n{'code ' * 40}\n```\n\n{'x' * 200}"]))
    chat = ChatPage(visit(asker.server, asker.user, **PHONE))
    chat.box.fill(QUESTION)
    chat.button("Send").tap()
    chat.expect_status("complete")
    for selector, scrolls in {
        "html": False,
        "#scroller": False,
        ".table": True,
        "pre": True,
    }.items():
        element = chat.page.locator(selector)
        assert element.evaluate("e => e.scrollWidth > e.clientWidth") == scrolls, selector

    chat.button("Source 1").tap()
    expect(chat.passage).to_contain_text(REFUNDS)
    chat.button("Close the passage").tap()

    expect(chat.history).to_be_hidden()
    chat.button("Open the sidebar").tap()
    expect(chat.button("Close the sidebar")).to_be_focused()
    chat.page.locator("#sidebar").get_by_role("link", name="New chat").tap()
    expect(chat.history).to_be_hidden()
    expect(chat.answers).to_have_count(0)


def test_everything_in_a_chat_can_be_done_by_keyboard(chat, model):
    keys = chat.page.keyboard

    def tab_to(target, key):
        for _ in range(20):
            keys.press(key)
            if target.evaluate("e => e === document.activeElement"):
                return keys.press("Enter")
        raise AssertionError(f"{target} cannot be reached")

    hold_reply(model, ["A week [1].", " More."], after=1)
    expect(chat.box).to_be_focused()
    keys.type("Refunds:")
    keys.press("Shift+Enter")
    keys.type("how long?")
    chat.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(chat.box).to_have_value("Refunds:\nhow long?")
    keys.press("Enter")
    expect(chat.text).to_contain_text("A week")
    announcer = chat.page.locator("#announcer")
    expect(announcer).to_be_empty()

    tab_to(chat.button("Source 1"), "Shift+Tab")
    expect(chat.button("Close the passage")).to_be_focused()
    keys.press("Escape")
    expect(chat.button("Source 1")).to_be_focused()
    chat.expect_status("streaming")
    keys.press("Escape")
    chat.expect_status("stopped")
    expect(announcer).to_contain_text("A week")

    options = chat.history.get_by_role("button", name="Options for")
    tab_to(options, "Shift+Tab")
    expect(chat.button("Rename")).to_be_focused()
    keys.press("Enter")
    keys.type("Money")
    keys.press("Enter")
    expect(chat.history.get_by_role("link")).to_have_text(["Money"])
    expect(options).to_be_focused()
