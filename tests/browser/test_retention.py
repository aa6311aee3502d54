from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from conversations.governance.models import Retention
from tests.browser.chat_page import press
from tests.support.processes import run_ragchat
from tests.support.remembering import tell


def old_chat(member):
    tell(member, "Hello")
    member.user.conversations.update(updated_at=timezone.now() - timedelta(days=10))
    return member.user.conversations


def purge():
    assert run_ragchat("purge").returncode == 0


def let_the_day_pass():
    Retention.objects.update(applies_at=timezone.now())


def test_an_admin_is_shown_what_a_shorter_period_erases_and_can_undo_it(visit, member, admin):
    chats, page = old_chat(member), visit(member.server, admin, "/admin/retention/")

    def shorten():
        page.get_by_label("Conversations", exact=True).fill("3")
        press(page, "Save")
        expect(page.locator("main")).to_contain_text("Conversations: 3 days, instead of for ever")
        expect(page.locator(".counts")).to_contain_text("Conversations1")
        press(page, "Shorten")
        expect(page.get_by_role("heading", name="Shorter from")).to_be_visible()

    shorten()
    press(page, "Undo")
    expect(page.get_by_label("Conversations", exact=True)).to_be_empty()
    shorten()
    press(page, "Dry run")
    expect(page.locator("main")).to_contain_text("Nothing was past its time.")
    assert chats.exists()
    let_the_day_pass()
    purge()
    assert not chats.exists()


def test_a_member_is_shown_what_their_shorter_period_erases_and_can_undo_it(visit, member):
    chats, page = old_chat(member), visit(member.server, member.user, "/privacy/")
    days = page.get_by_label("Conversations, from their last use")

    def shorten():
        days.fill("3")
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_contain_text("erases 1 conversation, 2 messages")
        press(page, "Shorten")
        expect(page.locator("#shortening")).to_contain_text("The shorter time applies from")

    shorten()
    page.reload()
    press(page, "Undo")
    expect(days).to_be_empty()
    shorten()
    purge()
    assert chats.exists()
    let_the_day_pass()
    purge()
    assert not chats.exists()
