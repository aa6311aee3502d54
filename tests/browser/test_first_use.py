import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage, choose_files
from tests.sample_files import make_pdf
from tests.support.fixtures import PASSWORD
from tests.support.shop import DIALOGUE, UNANSWERABLE

PAGES = [
    "The office opens at eight in the morning.",
    "Visitors park in the north garage.",
    "The boiler is serviced every October.",
]


@pytest.mark.smoke
def test_a_newcomer_joins_adds_a_pdf_and_opens_the_cited_page(visit, quoting_server):
    from ragchat.accounts.invitations import invite

    page = visit(quoting_server, path=f"/join/{invite('admin', None)}/")
    expect(page.get_by_role("heading", name="Create the first admin")).to_be_visible()
    page.get_by_label("Username").fill("newcomer")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("The same password again").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    page.wait_for_url(f"{quoting_server.url}/")

    expect(page.locator("#welcome")).to_contain_text("connect a chat model")
    choose_files(page, {"office.pdf": make_pdf(PAGES)})
    expect(page.locator(".document")).to_contain_text("Ready")
    expect(page.get_by_role("heading", name="What would you like to know?")).to_be_visible()

    chat = ChatPage(page)
    chat.ask("Where do visitors park?")
    expect(chat.answer.get_by_text("Quoted from the documents")).to_be_visible()
    expect(chat.answer.locator(".chip").first).to_contain_text("office.pdfp. 2")
    chat.answer.locator(".citation").first.click()
    for words in ("office.pdf", "Page 2", "north garage"):
        expect(chat.passage).to_contain_text(words)


def test_the_shop_dialogue_is_answered_with_no_model(visit, shop, member):
    chat = ChatPage(visit(member.server, member.user))
    for question, fact, filename in DIALOGUE:
        chat.ask(question)
        assert fact in chat.text.inner_text()
        assert filename in chat.answer.get_by_role("group", name="Sources").inner_text()
    chat.ask(UNANSWERABLE)
    assert "couldn't find" in chat.text.inner_text()
    expect(chat.answer.locator(".chip, .citation")).to_have_count(0)


def test_a_member_is_told_that_staff_add_the_documents(visit, member):
    page = visit(member.server, member.user)
    expect(page.get_by_text("Staff add the documents")).to_be_visible()
    expect(page.get_by_role("button", name="Choose files")).to_have_count(0)
    expect(page.get_by_role("link", name="Documents")).to_have_count(0)
