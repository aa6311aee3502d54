from playwright.sync_api import expect

from conversations.models import Attachment
from knowledge.models import Document
from tests.attachments.test_attachments import LEASE, RENT, held_by_a_worker
from tests.browser.chat_page import ChatPage
from tests.browser.test_accessibility import serious_faults
from tests.support.foreign_exports import split_export

GIVE = """(element, [kind, name]) => {
  const data = new DataTransfer();
  data.items.add(new File(["The gate opens at seven."], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  element.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""


def choose(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(
        [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    )


def chips(page, status):
    return page.locator(f".attachment[data-status={status}]")


def test_a_file_is_attached_to_a_new_chat_cited_and_removed(visit, member):
    chat = ChatPage(page := visit(member.server, member.user, "/?temporary=true"))
    files = {"<b>lease.md": LEASE.encode(), "film.mp4": b"x", "cut.pdf": b"%PDF-1.7\n"}
    choose(page, "Attach a file", files)
    expect(chips(page, "ready")).to_have_text("<b>lease.md")
    expect(chips(page, "failed")).to_contain_text(["not supported", "damaged"])
    assert member.user.conversations.get().temporary
    chat.ask(RENT)
    expect(chat.text).to_contain_text("950 pounds")
    assert not serious_faults(page)
    page.set_viewport_size({"width": 1280, "height": 800})
    chat.button("Remove film.mp4").click()
    expect(chips(page, "failed")).to_have_count(1)

    page.reload()
    chat.answer.locator(".chip").first.click()
    expect(chat.passage).to_contain_text("<b>lease.md")
    chat.button("Remove <b>lease.md").click()
    expect(page.get_by_role("dialog", name="Remove this file?")).to_contain_text("1 answer")
    chat.button("Remove").click()
    expect(chat.text).to_contain_text("A quotation was removed")
    expect(chat.passage).to_be_hidden()
    expect(chips(page, "ready")).to_have_count(0)
    chat.choose("Clear")
    page.get_by_role("dialog").get_by_role("button", name="Clear").click()
    expect(page.locator(".attachment")).to_have_count(0)


def test_a_drop_or_a_paste_stays_private_unless_it_is_on_the_shared_zone(visit, staff):
    chat = ChatPage(page := visit(staff.server, staff.user))
    page.locator("#scroller").evaluate(GIVE, ["drop", "dropped.txt"])
    chat.box.evaluate(GIVE, ["paste", "pasted.txt"])
    chat.ask("When does the gate open?")
    expect(chat.text).to_contain_text("at seven")
    expect(chips(page, "ready")).to_have_text(["dropped.txt", "pasted.txt"])
    assert staff.user.conversations.count() == 1 and not Document.objects.exists()
    page.get_by_role("link", name="New chat").first.click()
    expect(page.locator(".attachment")).to_have_count(0)
    page.locator("#uploader").evaluate(GIVE, ["drop", "shared.txt"])
    expect(page.locator("#upload-summary")).to_contain_text("1 uploaded")
    assert Attachment.objects.filter(owner=staff.user).count() == 2


def test_a_chip_follows_the_reading_of_its_file(visit, member):
    conversation = member.start()
    row = held_by_a_worker(member.user, conversation)
    page = visit(member.server, member.user, f"/c/{conversation}/")
    row.update(progress=40)
    expect(chips(page, "pending").get_by_role("progressbar")).to_have_attribute("value", "40")
    row.update(lease_until=None)
    expect(chips(page, "ready")).to_have_count(1)


def test_a_chatgpt_export_is_imported_once_with_true_counts(visit, member):
    page = visit(member.server, member.user, "/privacy/")
    result = page.locator("#import-result")
    choose(page, "Choose an export", {"export.zip": split_export()})
    expect(result).to_contain_text(
        "Added 3 conversations and 6 messages. Left out: 2 hidden or textless messages. "
        "Could not be read: 1 conversation. Left out, as the export names no source: 1 citation."
    )
    expect(ChatPage(page).history).to_contain_text("Bread")
    page.reload()
    expect(result).to_contain_text("conversations-001.json, conversation 1")
    choose(page, "Choose an export", {"export.zip": split_export()})
    expect(result).to_contain_text("Nothing was added. Already here: 3 conversations and 6 mess")
    page.get_by_role("link", name="Bread").click()
    expect(ChatPage(page).text).to_have_text("Slowly.")
