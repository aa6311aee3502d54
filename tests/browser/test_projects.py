from playwright.sync_api import expect

from tests.attachments.test_pictures import pictures_in, screenshot
from tests.attachments.test_projects import COMPARE, QUOTES
from tests.browser.chat_page import QUESTION, ChatPage
from tests.browser.test_accessibility import serious_faults
from tests.browser.test_attachments import chips, choose
from tests.conversations.test_sharing import MERGER, board  # noqa: F401
from tests.scripted_model import Reply
from tests.support.remembering import tell

PASTE = """(element, bytes) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
  clipboardData.setData("text/html", "<img src=x>");
  element.dispatchEvent(new ClipboardEvent("paste", { bubbles: true, clipboardData }));
}"""


def test_a_project_is_filled_on_its_page_and_from_a_chat(visit, asker, model, capable):
    project = asker.project(name="<b>Roof")
    chat = ChatPage(page := visit(asker.server, asker.user, f"/p/{project}/"))
    choose(page, "Add files", {name: text.encode() for name, text in QUOTES.items()})
    expect(chips(page, "ready")).to_have_text(list(QUOTES))
    page.get_by_role("textbox", name="Instructions").fill("Give prices with VAT.")
    chat.button("Save").press("Enter")
    expect(page.locator("#toast")).to_contain_text("saved")
    page.get_by_role("main").get_by_role("link", name="Start a chat").click()

    expect(chat.box).to_be_focused()  # so its scripts are running
    chat.box.evaluate(PASTE, list(screenshot()))
    expect(page.get_by_role("img", name="Open image.png")).to_have_js_property("naturalWidth", 900)
    model.script(Reply(["Birch is cheaper [3]."]))
    chat.ask(COMPARE)
    assert pictures_in(model.requests[-1]) and "with VAT" in str(model.requests[-1])
    chat.button("Move image.png into the project").press("Enter")
    expect(page.locator(".attachment")).to_have_count(0)
    page.get_by_role("main").get_by_role("link", name="<b>Roof").click()
    expect(chips(page, "ready")).to_have_count(3)
    expect(page.get_by_role("main").get_by_role("link", name=COMPARE)).to_be_visible()
    expect(page.get_by_role("textbox", name="Instructions")).to_have_value("Give prices with VAT.")
    assert not serious_faults(page)


def test_a_chat_is_previewed_shared_read_and_revoked(visit, member, make_user, refunds, board):  # noqa: F811
    conversation = tell(member, QUESTION, MERGER)
    member.attach(conversation, "gate.txt", "The gate opens at seven.")
    member.ask(conversation, "When does the gate open?")
    chat = ChatPage(page := visit(member.server, member.user, f"/c/{conversation}/"))
    chat.choose("Share")
    expect(page.get_by_role("main")).to_contain_text("Only for people who can read Board papers")
    expect(page.locator(".left-out")).to_contain_text("a file that is not included")
    page.get_by_role("link", name="Include gate.txt").press("Enter")
    expect(page.locator(".left-out")).to_have_count(0)
    chat.button("Create the link").dblclick()
    expect(chat.button("Copy")).to_be_focused()
    link = page.get_by_role("region", name="Links").get_by_role("link").inner_text()

    reader = visit(member.server, make_user(), link)
    expect(reader.locator(".question")).to_have_text([QUESTION, "When does the gate open?"])
    expect(reader.get_by_role("main")).to_contain_text("left out here")
    assert "48 million" not in reader.content() and not serious_faults(reader)
    assert "/sign-in/" in visit(member.server, None, link).url
    assert not serious_faults(page)
    chat.button("Revoke").press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("The link is revoked.")).to_be_visible()
    assert reader.reload().status == 404 and "was revoked" in reader.content()
