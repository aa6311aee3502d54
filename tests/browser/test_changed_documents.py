"""Each change to a document says first what it will do to answers, and then it has."""

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import REFUNDS, ChatPage
from tests.browser.test_staff_pages import press
from tests.scripted_model import Reply
from tests.support.following import new_collection


@pytest.fixture
def answered(visit, staff, asker, model):
    staff.add("refunds.txt", REFUNDS, collection=new_collection(staff, "Shop"))
    model.script(Reply(["About a week [1]."]))
    chat = ChatPage(visit(asker.server, asker.user))
    chat.ask()
    return chat


def test_restricting_withholds_and_deleting_erases(visit, staff, asker, answered):
    page = visit(asker.server, staff.user, "/documents/collections/")
    press(page, "Edit Shop")
    page.get_by_label("Only staff").check()
    expect(page.get_by_role("dialog")).to_contain_text("withholds 1 earlier answer from 1 person")
    with page.expect_navigation():
        press(page, "Save")
    answered.page.reload()
    expect(answered.text).to_contain_text("This answer is withheld")

    page.goto("/documents/")
    press(page, "Delete refunds.txt")
    expect(page.get_by_role("dialog")).to_contain_text("1 answer")
    press(page, "Delete")
    expect(answered.text).to_contain_text("This answer was erased")


def test_replacing_marks_answers_and_offers_to_erase_them(visit, staff, asker, answered):
    page = visit(asker.server, staff.user, "/documents/")
    with page.expect_file_chooser() as chooser:
        press(page, "Replace refunds.txt")
    chooser.value.set_files({"name": "refunds.txt", "mimeType": "text/plain", "buffer": b"A day."})
    expect(page.get_by_role("dialog")).to_contain_text("1 answer")

    answered.page.reload()
    expect(answered.answer.get_by_text("Out of date.")).to_be_visible()
    answered.text.locator(".citation").click()
    expect(answered.page.locator("#passage-note")).to_be_in_viewport()

    press(page, "Erase")
    expect(answered.text).to_contain_text("This answer was erased")
