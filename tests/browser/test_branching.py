import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import PHONE, QUESTION, ChatPage, hold_reply
from tests.scripted_model import Reply
from tests.support import handbook
from tests.support.branching import edit, ids
from tests.support.remembering import consent, tell


def test_a_question_is_edited_an_answer_regenerated_and_each_branch_gone_back_to(chat, model):
    model.script(Reply(["A week."]), Reply(["Hello."]))
    chat.ask()
    chat.ask("Hello")
    release = hold_reply(model, ["Five", " days."], after=1)
    chat.button("Edit this question").first.click()
    editor = chat.page.get_by_label("Edited question")
    expect(editor).to_have_value(QUESTION)
    editor.fill("Do <b>refunds</b> take long?")
    editor.press("Enter")
    expect(chat.text).to_have_text("Five")
    expect(chat.questions).to_have_text(["Do <b>refunds</b> take long?"])
    versions = chat.page.locator(".versions:visible")
    expect(versions).to_have_text(["2 / 2"])
    expect(chat.button("Previous version")).to_be_disabled()
    release.set()
    chat.expect_status("complete")

    chat.button("Previous version").click()
    expect(chat.questions).to_have_text([QUESTION, "Hello"])
    expect(chat.button("Next version")).to_be_focused()
    model.script(Reply(["Seven days."]))
    chat.button("Regenerate the answer").first.click()
    expect(chat.answers.locator(".prose")).to_have_text(["Seven days."])
    expect(versions).to_have_text(["1 / 2", "2 / 2"])
    chat.page.reload()
    chat.answer.get_by_role("button", name="Previous version").click()
    expect(chat.answers.locator(".prose")).to_have_text(["A week.", "Hello."])


def test_an_edit_that_cannot_be_sent_returns_to_its_box(chat):
    chat.ask()
    chat.box.press("ArrowUp")
    editor = chat.page.get_by_label("Edited question")
    editor.fill("\u200b")
    editor.press("Enter")
    expect(chat.page.locator(".editor")).to_contain_text("The message is empty.")
    expect(editor).to_have_value("\u200b")
    editor.press("Escape")
    expect(chat.questions).to_have_text([QUESTION])
    expect(chat.button("Edit this question")).to_be_focused()


def test_a_withdrawn_fact_and_a_search_result_lead_to_their_branch(visit, member):
    conversation = tell(consent(member), "I live in Leeds.")
    edit(member, conversation, ids(member, conversation)[0], "Hello")
    page = visit(member.server, member.user, "/memory/")
    page.get_by_text("Withdrawn", exact=True).click()
    expect(page.get_by_role("list", name="Withdrawn")).to_contain_text("Leeds")
    page.get_by_label("Search your chats").fill("Leeds")
    page.get_by_role("link", name="another branch").first.click()
    chat = ChatPage(page)
    expect(chat.questions).to_have_text(["Hello"])
    chat.button("Go to its branch").click()
    expect(page.locator(".is-revealed")).to_contain_text("I live in Leeds.")
    expect(chat.button("Go to its branch")).to_be_hidden()


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_citation_opens_its_document_at_the_marked_sentence(
    visit, add_documents, asker, model, device
):
    add_documents({"handbook.pdf": handbook.handbook()})
    model.script(Reply(["You get 90 days of parental leave [1]."]))
    chat = ChatPage(visit(asker.server, asker.user, **device))
    chat.ask(handbook.QUESTION)
    chat.button("Source 1").click()
    expect(chat.passage.locator("mark")).to_have_text([handbook.SENTENCE])
    expect(chat.passage.locator("mark")).to_be_in_viewport(ratio=1)
    expect(chat.passage.get_by_text("The kitchen opens")).not_to_be_in_viewport()
    expect(chat.passage).to_contain_text("The kitchen opens")
    address = chat.passage.get_by_role("link", name="Open the original").get_attribute("href")
    assert address.endswith(f"#page={handbook.PAGE}")
    assert chat.page.request.get(address).body().startswith(b"%PDF-")


def test_a_conversation_is_pinned_and_downloaded(chat, asker):
    asker.start(title="Older")
    chat.ask()
    asker.start(title="Newer")
    chat.page.reload()
    chat.history.get_by_role("button", name="Options for How long").click()
    chat.button("Pin").click()
    expect(chat.history.get_by_role("heading")).to_have_text(["Pinned", "Today"])
    expect(chat.history.get_by_role("link")).to_have_text([QUESTION, "Newer", "Older"])
    with chat.page.expect_download() as download:
        chat.choose("Download")
    assert download.value.suggested_filename == "how-long-do-refunds-take.md"
    assert f"## You\n\n{QUESTION}" in download.value.path().read_text()
    chat.choose("Unpin")
    expect(chat.history.get_by_role("link")).to_have_text(["Newer", QUESTION, "Older"])


def test_the_shortcuts_do_what_their_list_says(chat):
    chat.ask()
    press = chat.page.keyboard.press
    press("ControlOrMeta+/")
    listed = chat.page.get_by_role("dialog", name="Keyboard shortcuts")
    expect(listed).to_contain_text("Search your chats")
    press("Escape")
    expect(listed).to_be_hidden()
    press("ControlOrMeta+k")
    expect(chat.page.get_by_role("searchbox")).to_be_focused()
    press("Shift+Escape")
    expect(chat.box).to_be_focused()
    press("ControlOrMeta+Shift+O")
    expect(chat.questions).to_have_count(0)
    assert "/c/" not in chat.page.url
