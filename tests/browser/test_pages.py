from playwright.sync_api import expect

from tests.browser.chat_page import REFUNDS, choose_files

DROP = """(body, text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "refunds.txt"));
  body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_staff_add_documents_see_why_some_fail_and_delete_one(visit, staff):
    page = visit(staff.server, staff.user, "/documents/")
    expect(page.get_by_text("No documents yet")).to_be_visible()
    page.locator("body").evaluate(DROP, REFUNDS)
    choose_files(page, {"broken.pdf": b"not a PDF", "photo.heic": b"x"})
    good, broken, photo = (
        page.get_by_role("listitem").filter(has_text=name)
        for name in ("refunds.txt", "broken.pdf", "photo.heic")
    )
    expect(good).to_contain_text("Ready")
    expect(photo).to_contain_text("not supported")
    with page.expect_response("**/retry/") as retried:
        broken.get_by_role("button", name="Retry").click()
    assert retried.value.ok

    good.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(good).to_have_count(0)
    expect(broken).to_contain_text("Failed")
    assert staff.search("refunds") == []


def test_a_token_is_copied(visit, member):
    page = visit(member.server, member.user, "/account/", permissions=["clipboard-read"])
    page.get_by_label("What is it for?").fill("A script")
    page.get_by_role("button", name="Create token").click()
    page.wait_for_url("**/tokens/")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#announcer")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#secret").inner_text()
