import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import PHONE, ChatPage
from tests.browser.test_accessibility import serious_faults
from tests.scripted_model import Reply

ANSWER = "**Soon** [1], by \\(x^2\\).\n\n|a|\n|-|\n|one|\n\n- In a list:\n\n  |b|\n  |-|\n  |two|"
PASTE = """addEventListener("paste", ({ clipboardData }) => {
  window.pasted = ["text/plain", "text/html"].map((type) => clipboardData.getData(type));
})"""
PLAIN_HTTP = "delete Navigator.prototype.clipboard; delete window.ClipboardItem"
REFUSE_ONCE = "() => { document.execCommand = () => !delete document.execCommand; }"


def pasted(chat):
    chat.page.evaluate(PASTE)
    chat.box.press("Control+v")
    return chat.page.evaluate("window.pasted")


@pytest.mark.parametrize("origin", ["", PLAIN_HTTP], ids=["secure", "plain http"])
def test_an_answer_is_copied_formatted_and_plain(chat, model, origin):
    model.script(Reply([ANSWER]))
    chat.ask()
    chat.page.evaluate(origin)
    chat.button("Copy the answer").press("Enter")
    expect(chat.page.locator("#announcer")).to_have_text("Copied.")
    text, html = pasted(chat)
    assert text.startswith("Soon [1], by x².") and text.endswith("1. refunds.txt")
    assert "<strong>Soon</strong>" in html and '<table border="1"' in html


def test_on_plain_http_a_copy_that_came_too_late_is_made_at_the_next_press(chat, model):
    model.script(Reply([ANSWER]))
    chat.ask()
    chat.page.evaluate(PLAIN_HTTP)
    chat.page.evaluate(REFUSE_ONCE)
    chat.button("Copy the answer").click()
    expect(chat.page.locator("#toast")).to_contain_text("Press Copy again")
    chat.button("Copy the answer").click()
    expect(chat.page.locator("#announcer")).to_have_text("Copied.")
    text, html = pasted(chat)
    assert text.startswith("Soon [1]") and "<strong>Soon</strong>" in html


def test_an_answer_and_each_table_download_on_a_phone(visit, refunds, asker, model):
    chat = ChatPage(visit(asker.server, asker.user, **PHONE))
    model.script(Reply([ANSWER]))
    chat.box.fill("How long do refunds take?")
    chat.button("Send").click()
    chat.expect_status("complete")
    with chat.page.expect_download() as word:
        chat.button("Download the answer as Word").press("Enter")
    assert word.value.suggested_filename.endswith(".docx")
    assert word.value.path().read_bytes().startswith(b"PK")
    with chat.page.expect_download() as table:
        chat.button("Download as CSV").last.press("Enter")
    assert table.value.path().read_text("utf-8-sig").split() == ['"b"', '"two"']
    assert not serious_faults(chat.page)
