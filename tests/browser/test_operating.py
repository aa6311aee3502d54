from playwright.sync_api import expect

from tests.browser.chat_page import PHONE, ChatPage


def test_a_rating_and_its_comment_are_there_after_a_reload(chat):
    chat.ask()
    chat.button("Good answer").click()
    chat.button("Bad answer").click()
    expect(chat.button("Bad answer")).to_have_attribute("aria-pressed", "true")
    chat.button("Add a comment").click()
    chat.page.get_by_role("textbox", name="Comment").fill("<b>Too</b> short")
    chat.button("Save").click()
    expect(chat.button("Edit comment")).to_be_focused()

    chat.page.reload()
    expect(chat.button("Bad answer")).to_have_attribute("aria-pressed", "true")
    expect(chat.button("Good answer")).to_have_attribute("aria-pressed", "false")
    chat.button("Edit comment").click()
    expect(chat.page.get_by_role("textbox", name="Comment")).to_have_value("<b>Too</b> short")
    chat.page.keyboard.press("Escape")
    chat.button("Bad answer").click()
    chat.button("Remove").click()
    expect(chat.button("Bad answer")).to_have_attribute("aria-pressed", "false")
    expect(chat.button("Edit comment")).to_be_hidden()


def test_an_admin_goes_from_the_notice_to_a_written_answer_and_its_chart(
    visit, quoting_server, admin, refunds, model
):
    page = visit(quoting_server, admin, **PHONE)
    page.get_by_role("link", name="connect a chat model").first.click()
    page.get_by_label("Address").fill(model.url)
    page.get_by_role("button", name="Test and connect").click()
    expect(page.get_by_role("status").first).to_contain_text("Connected.")

    page.goto("/")
    chat = ChatPage(page)
    chat.box.fill("How long do refunds take?")
    chat.button("Send").click()
    chat.expect_status("complete")
    expect(chat.text).to_contain_text("Hello there.")

    page.goto("/admin/dashboard/")
    page.get_by_role("link", name="24 hours").click()
    expect(page.get_by_role("img", name="Questions:")).to_be_visible()
    page.get_by_text("Table of Questions").click()
    expect(page.get_by_role("group", name="Questions").get_by_role("row")).to_have_count(25)
    assert page.locator("#main").evaluate("main => main.scrollWidth <= main.clientWidth")
