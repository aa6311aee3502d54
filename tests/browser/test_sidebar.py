from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.chat_page import QUESTION, ChatPage
from tests.conversations.test_finding_chats import imported


def test_a_conversation_is_renamed_cleared_and_deleted(chat, asker):
    chat.ask()
    conversation = chat.conversation
    expect(chat.history.get_by_role("link")).to_have_text([QUESTION])
    chat.page.get_by_role("link", name="New chat").click()
    expect(chat.answers).to_have_count(0)
    chat.page.go_back()
    expect(chat.questions).to_have_text([QUESTION])

    chat.choose("Rename").get_by_label("Title").fill("Refunds")
    chat.page.keyboard.press("Enter")
    expect(chat.history.get_by_role("link")).to_have_text(["Refunds"])

    chat.choose("Delete").get_by_role("button", name="Cancel").click()
    assert len(asker.turns(conversation)) == 2
    chat.choose("Clear").get_by_role("button", name="Clear").click()
    expect(chat.answers).to_have_count(0)
    assert asker.turns(conversation) == []

    chat.choose("Delete").get_by_role("button", name="Delete").click()
    expect(chat.history.get_by_role("link")).to_have_count(0)
    expect(chat.page).to_have_url("/")
    assert asker.get(f"conversations/{conversation}/").status_code == 404


def test_conversations_are_grouped_by_date_and_paged(visit, member):
    from conversations.models import Conversation

    now = timezone.now()
    Conversation.objects.bulk_create(
        Conversation(owner=member.user, updated_at=now - timedelta(days=days, microseconds=n))
        for n, days in enumerate([0, 1, 3] + [20] * 100)
    )
    page = visit(member.server, member.user, "/account/", timezone_id="UTC")
    page.clock.set_fixed_time(now)
    page.reload()
    chat = ChatPage(page)
    headings = ["Today", "Yesterday", "Previous 7 days", "Previous 30 days"]
    expect(chat.history.get_by_role("heading")).to_have_text(headings)
    chat.button("Show older").click()
    expect(chat.history.locator("a")).to_have_count(103)
    expect(chat.button("Show older")).to_be_hidden()


def test_a_search_leads_to_the_turn_that_it_found(visit, member):
    conversation = member.start()
    for question in ["Where is the walrus enclosure?", *["What else is there?"] * 5]:
        member.ask(conversation, question)
    page = visit(member.server, member.user, "/account/")
    page.get_by_label("Search your chats").fill("walrus")
    page.get_by_role("navigation", name="Search results").get_by_role("link").first.click()
    found = page.locator(".is-revealed")
    expect(found).to_contain_text("walrus")
    expect(found).to_be_in_viewport()


def test_a_long_chat_opens_at_its_end_and_a_search_still_reaches_its_start(visit, member):
    (long,) = imported(member, ("Long", ["The walrus", *map(str, range(249))]))
    chat = ChatPage(visit(member.server, member.user, f"/c/{long}/"))
    expect(chat.questions).to_have_count(50)
    expect(chat.answer).to_be_in_viewport()
    chat.button("Show earlier messages").click()
    expect(chat.questions).to_have_count(100)
    expect(chat.page.locator(".is-revealed")).to_be_in_viewport()
    chat.page.get_by_label("Search your chats").fill("walrus")
    chat.page.get_by_role("navigation", name="Search results").get_by_role("link").first.click()
    expect(chat.page.locator(".is-revealed")).to_contain_text("walrus")
    expect(chat.button("Show earlier messages")).to_be_hidden()


def test_a_project_is_made_chatted_in_left_and_deleted(visit, member):
    chat = ChatPage(page := visit(member.server, member.user))
    projects = page.get_by_role("navigation", name="Projects")
    chat.button("New project").click()
    page.get_by_label("Project name").fill("Garden")
    page.get_by_label("Keep its memory to itself").check()
    chat.button("Save").click()
    projects.get_by_role("link", name="Start a chat in Garden").click()
    chat.ask()
    expect(page.locator("#project-mark")).to_have_text("GardenOwn memory")

    for source, destination in [(projects, "No project"), (chat.history, "Garden")]:
        source.get_by_role("button", name=f"Options for {QUESTION}").click()
        chat.button("Move").click()
        page.get_by_label("Move to").select_option(label=destination)
        page.get_by_role("dialog").get_by_role("button", name="Move").click()
        expect(source.get_by_role("link", name=QUESTION)).to_have_count(0)

    chat.button("Options for the project Garden").click()
    chat.button("Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 conversation and 2 messages")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page).to_have_url("/")
    expect(projects.get_by_role("listitem")).to_have_count(0)


def test_signing_out_in_another_tab_takes_the_conversation_off_the_screen(chat):
    chat.ask()
    other = chat.page.context.new_page()
    other.goto("/account/")
    other.get_by_role("button", name="Sign out").click()
    link = chat.page.get_by_role("link", name="Sign in again")
    expect(link).to_be_visible()
    assert chat.conversation in link.get_attribute("href")
    expect(chat.page.get_by_text(QUESTION)).to_have_count(0)


def test_the_theme_follows_the_system_until_one_is_chosen(visit, member):
    page = visit(member.server, member.user, color_scheme="dark")
    white = ("background-color", "rgb(255, 255, 255)")
    expect(page.locator("body")).not_to_have_css(*white)
    page.get_by_role("radio", name="Light").check()
    page.reload()
    expect(page.locator("body")).to_have_css(*white)
