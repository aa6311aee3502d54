import json

from playwright.sync_api import expect

from conversations.governance.models import Hold, Look
from conversations.governance.wording import current_wording
from tests.browser.chat_page import ChatPage
from tests.scripted_model import Reply
from tests.support.exports import Export, export_of
from tests.support.remembering import consent, facts, tell


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def download(page, link):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    return started.value.path().read_bytes()


def test_a_member_reviews_exports_and_erases_their_own_data(visit, member, make_user):
    tell(consent(member), "I live in Leeds.")
    admin, reason = make_user("admin"), "<b>An access request</b>"
    Look.objects.create(owner=member.user, admin=admin, reason=reason)
    page = visit(member.server, member.user)
    page.get_by_role("link", name="Privacy", exact=True).click()

    expect(page.get_by_label("The wording in force")).to_have_text(current_wording().text)
    page.get_by_text("Your choices so far").click()
    expect(page.locator(".past .row-text")).to_have_text(["On"])
    looked = page.get_by_role("region", name="Who looked")
    expect(looked).to_contain_text(reason)
    expect(looked).to_contain_text(admin.username)
    expect(page.get_by_label("Legal hold")).to_have_count(0)

    page.get_by_label("Conversations, from their last use").fill("30")
    button(page, "Save").click()
    button(page, "Shorten").click()
    expect(page.locator("#toast")).to_have_text("Saved.")
    export = Export(download(page, "Download my data"))
    assert export.rows("retention")[0]["conversations"] == 30
    assert "Leeds" in export.rows("facts")[0]["text"]

    button(page, "Erase all memory").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 remembered fact")
    button(page, "Erase").click()
    expect(page.locator("#toast")).to_contain_text("Your memory was erased.")
    assert facts(member) == []

    button(page, "Delete my account").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 conversation, 2 messages and 1 API token")
    button(page, "Delete for good").click()
    expect(page.get_by_role("heading", name="Your account was deleted")).to_be_visible()
    receipt = json.loads(download(page, "Save the receipt"))
    assert (receipt["erased"]["turns"], receipt["leftovers"]["rows"]) == (2, 0)
    expect(page.locator("#receipt-lines")).to_contain_text(f"No. {receipt['audit_entry']}")
    assert member.get("me/").status_code == 401
    page.goto("/privacy/")
    expect(page).to_have_url("/sign-in/?next=/privacy/")


def test_an_export_is_imported_and_a_wrong_file_is_explained(visit, member, make_client):
    leaver = consent(make_client())
    tell(leaver, "I live in Leeds.")
    page = visit(member.server, member.user, "/privacy/")
    for content, report in [
        (b"no zip", "This is not a zip"),
        (export_of(leaver).content, "Added 1 conversation and 2 messages. Left out: 1 fact."),
    ]:
        with page.expect_file_chooser() as chooser:
            button(page, "Choose an export").click()
        chooser.value.set_files({"name": "a.zip", "mimeType": "application/zip", "buffer": content})
        expect(page.locator("#import-result")).to_contain_text(report)
    expect(ChatPage(page).history).to_contain_text("I live in Leeds.")

    member.delete(f"conversations/{member.user.conversations.get().pk}/").raise_for_status()
    with page.expect_file_chooser() as chooser:
        button(page, "Choose an export").click()
    chooser.value.set_files({"name": "a.zip", "mimeType": "application/zip", "buffer": content})
    expect(page.locator("#import-deleted")).to_contain_text("here: 1 conversation and 2 messages")
    assert not member.user.conversations.exists()
    button(page, "Bring them back").click()
    expect(page.locator("#import-result")).to_contain_text("Added 1 conversation")
    expect(page.locator("#import-deleted")).to_be_hidden()


def test_a_question_just_asked_is_deleted_after_seeing_what_repeats_it(visit, asker, model):
    chat = ChatPage(visit(asker.server, asker.user))
    model.script(Reply(["Noted."]), Reply(["Hello again. Your locker is called Zanzibar Quokka."]))
    chat.ask("My locker is called Zanzibar Quokka.")
    chat.ask("Hello")
    chat.button("Delete this question").first.click()
    dialog = chat.page.get_by_role("dialog")
    expect(dialog).to_contain_text("2 messages")
    expect(dialog.get_by_role("listitem")).to_have_text(
        ["“Your locker is called Zanzibar Quokka.”"]
    )
    chat.button("Delete").click()
    expect(chat.questions).to_have_text(["Hello"])
    expect(chat.text).to_contain_text("Hello again.")
    expect(chat.page.locator("body")).not_to_contain_text("Quokka")


def test_a_person_on_hold_is_told_what_deleting_does(visit, member):
    tell(member, "Hello")
    Hold.objects.create(owner=member.user)
    chat = ChatPage(visit(member.server, member.user, "/privacy/"))
    expect(chat.page.get_by_label("Legal hold")).to_be_visible()
    dialog = chat.choose("Delete")
    expect(dialog).to_contain_text("kept until the hold ends")
    dialog.get_by_role("button", name="Delete").click()
    expect(chat.page.locator("#toast")).to_contain_text("legal hold")
    chat.button("Delete my account").click()
    chat.button("Delete for good").click()
    expect(chat.page.get_by_role("heading", name="Your account is closed")).to_be_visible()
