"""A wrong answer, from its report to the day that its document changes."""

from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage, press
from tests.browser.test_accessibility import serious_faults
from tests.scripted_model import Reply
from tests.support.clients import expect as expect_reply

ASKED = "How long is parental leave?"


def test_a_report_is_answered_verified_and_returns_to_the_queue(
    visit, asker, model, staff, make_client
):
    staff.add("leave.txt", "Parental leave lasts 12 weeks.")
    model.script(Reply(["Parental leave lasts 26 weeks [1]."]))
    chat = ChatPage(visit(asker.server, asker.user))
    chat.ask(f"{ASKED} I am Quigley.")
    expect(chat.answer.locator(".doubt")).to_contain_text("26 weeks")
    chat.button("Why this answer").click()
    expect(chat.answer.locator("[data-part=model]")).to_contain_text("scripted")
    chat.button("Report").click()
    chat.page.get_by_label("Question", exact=True).fill(ASKED)
    chat.page.get_by_label("What is wrong?").fill("HR says 16.")
    assert not serious_faults(chat.page)
    chat.page.get_by_role("dialog").get_by_role("button", name="Send").click()
    expect(chat.button("Take it back")).to_be_visible()

    page = visit(asker.server, staff.user, "/gaps/")
    expect(page.locator(".queued")).to_contain_text("HR says 16.")
    expect(page.locator("main")).not_to_contain_text("Quigley")
    assert not serious_faults(page)
    press(page, "Write a verified answer")
    page.get_by_label("Answer", exact=True).fill("Parental leave is 16 weeks.")
    page.get_by_label("Reply").fill("It is 16 weeks now.")
    assert not serious_faults(page)
    press(page, "Verify")
    expect(chat.answer.locator(".team-reply")).to_contain_text("It is 16 weeks now.")
    assert not serious_faults(chat.page)

    (verified,) = expect_reply(staff.get("verified-answers/"))["results"]
    staff.settled(verified["id"])
    colleague = make_client()
    other = ChatPage(visit(colleague.server, colleague.user))
    other.ask("how many weeks of parental leave do we get")
    expect(other.text).to_contain_text("16 weeks")
    expect(other.answer.locator("[data-verified]")).to_contain_text("Verified by staff on")

    staff.add("leave.txt", "Parental leave lasts 20 weeks.")
    page.goto("/gaps/")
    expect(page.get_by_role("link", name="Verify again")).to_be_visible()
    for path in ("/verified/", "/checks/", "/documents/upkeep/?show=all"):
        page.goto(path)
        assert not serious_faults(page)
    other.ask(ASKED)
    expect(other.text).to_contain_text("20 weeks")


def test_a_held_file_is_confirmed_dated_and_traced(visit, staff, admin):
    pk = staff.add("cards.csv", "name,card\nZoe Quigley,4539 1488 0343 6467\n")["id"]
    page = visit(staff.server, admin, "/documents/")
    expect(page.locator(".document")).to_contain_text("Held from members")
    press(page, "Confirm cards.csv")
    page.get_by_role("dialog").get_by_role("button", name="Confirm").click()
    expect(page.locator(".document-status")).to_have_text("Ready")
    press(page, "Edit cards.csv")
    page.get_by_label("Stop answering on").fill("2020-01-01")
    assert not serious_faults(page)
    press(page, "Save")
    expect(page.locator(".document-status")).to_have_text("Expired")
    staff.get(f"documents/{pk}/file/")

    page.goto("/admin/leaks/")
    page.get_by_label("Name", exact=True).fill("Zoe Quigley")
    page.get_by_label("Reason").fill("A request")
    press(page, "Find the documents")
    assert not serious_faults(page)
    page.locator("#mentions").get_by_role("link").click()
    page.get_by_label("Reason").fill("An incident")
    press(page, "Show the list")
    expect(page.get_by_role("row").last).to_contain_text("Downloaded it")
    assert not serious_faults(page)
