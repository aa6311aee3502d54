"""Double clicks, reloads, and typing ahead."""

from playwright.sync_api import expect

from tests.browser.chat_page import PHONE, QUESTION, ChatPage, hold_reply
from tests.browser.test_attachments import choose
from tests.conversations.test_finding_chats import imported

STORED = "JSON.stringify({...sessionStorage, ...localStorage})"


def test_a_question_waits_for_its_file_and_a_double_click_sends_it_once(chat, model, asker):
    page, uploads = chat.page, []
    page.route(
        "**/attachments/",
        lambda r: uploads.append(r) if r.request.method == "POST" else r.fallback(),
    )
    with page.expect_request(lambda request: request.url.endswith("/attachments/")):
        choose(page, "Attach a file", {"gate.txt": b"The gate opens at seven."})
    chat.send()
    expect(page.get_by_text("will be sent when the upload ends")).to_be_visible()
    uploads[0].fallback()
    chat.expect_status("complete")

    release = hold_reply(model, ["Five ", "days."], 1)
    chat.box.fill(QUESTION)
    chat.button("Send").dblclick(delay=100)
    expect(chat.text).to_contain_text("Five")
    release.set()
    chat.expect_status("complete")
    assert len(asker.turns(chat.conversation)) == 4

    chat.choose("Clear").get_by_text("along with 1 attached file").wait_for()


def test_a_draft_stays_with_its_chat_until_that_or_the_sign_in_ends(visit, member):
    first, second = member.start(title="First"), member.start(title="Second")
    member.start(title="Passing", temporary=True)
    chat = ChatPage(page := visit(member.server, member.user, f"/c/{first}/"))
    for title in ("First", "Second", "Passing"):
        chat.history.get_by_role("link", name=title).click()
        expect(chat.box).to_have_value("")
        chat.box.fill(f"Draft in {title}")
    assert "Draft in Passing" not in page.evaluate(STORED)
    chat.history.get_by_role("link", name="First").click()
    page.reload()
    expect(chat.box).to_have_value("Draft in First")

    member.delete(f"conversations/{second}/")
    with page.expect_response(lambda response: response.status == 404):
        page.goto("/privacy/")
    expect(chat.history.get_by_role("link", name="First")).to_be_visible()
    page.goto(f"/c/{first}/")
    assert "Second" not in page.evaluate(STORED) and "Draft in First" in page.evaluate(STORED)
    chat.button("Sign out").click()
    page.wait_for_url("**/sign-in/")
    assert "Draft" not in page.evaluate(STORED)


def test_chats_are_deleted_from_a_search_or_while_open_and_have_receipts(visit, member):
    chats = imported(member, *((f"Trip {n}", ["A kayak"]) for n in range(52)))
    chat = ChatPage(page := visit(member.server, member.user))
    page.get_by_label("Search your chats").fill("kayak")
    chat.button("Show more").click()
    found = page.get_by_role("navigation", name="Search results").get_by_role("listitem")
    expect(found).to_have_count(52)
    found.last.get_by_role("button").click()
    chat.button("Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").dblclick()
    expect(found).to_have_count(51)

    kept = next(each for each in chats if member.get(f"conversations/{each}/").is_success)
    phone = ChatPage(visit(member.server, member.user, f"/c/{kept}/", **PHONE))
    phone.button("This chat’s options").click()
    phone.button("Delete").click()
    phone.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    phone.page.get_by_role("link", name="See the receipt").click()
    expect(phone.page.get_by_text("The check for leftovers found none.")).to_be_visible()


def test_an_admin_double_clicks_and_reloads(visit, admin, member):
    page = visit(member.server, admin, "/account/")
    page.get_by_label("What is it for?").fill("Backups")
    page.get_by_role("button", name="Create token").dblclick()
    expect(page.locator("#secret")).to_be_visible()
    page.reload()
    assert admin.tokens.count() == 1 and page.url.endswith("/account/")

    page.goto(f"/admin/accounts/user/{member.user.pk}/delete/")
    page.get_by_role("button", name="Erase for good").dblclick()
    page.wait_for_url("**/admin/receipts/*/")
    page.reload()
    expect(page.get_by_text("The check for leftovers found none.")).to_be_visible()


def test_a_follow_up_is_reworded_for_the_team(visit, member, staff):
    chat = ChatPage(visit(member.server, member.user))
    chat.ask("Do we ship to Peru?")
    chat.ask("And to Chile?")
    chat.button("Send this to the team").last.click()
    chat.page.get_by_label("Question for the team").fill("Do we ship to Chile?")
    chat.page.get_by_role("dialog").get_by_role("button", name="Send").click()
    expect(chat.answer).to_contain_text("Sent to staff")
    (sent,) = staff.get("gaps/questions/").json()["results"]
    assert sent["text"] == "Do we ship to Chile?"
    staff.patch(f"gaps/questions/{sent['id']}/", json={"handled": True})
    expect(chat.answer).to_contain_text("The team has dealt with this")
