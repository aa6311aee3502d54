"""Memory in the chat and on its own page, with no chat model."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage

LEEDS = "I live in Leeds"
REVEALED = re.compile("is-revealed")


@pytest.fixture
def chat(visit, member):
    return ChatPage(visit(member.server, member.user))


def consent_to(member, memory):
    member.http.put("me/consent/", json={"memory": memory}).raise_for_status()


def facts_of(member):
    return member.get("memories/").json()["results"]


def test_what_is_said_once_is_recalled_in_another_chat_and_leads_back_to_its_turn(chat):
    page = chat.page
    page.get_by_role("button", name="On Remembers").click()
    expect(page.locator("#memory-choice")).to_be_hidden()
    chat.ask(LEEDS)
    expect(chat.learned).to_contain_text(re.compile("Memory updated.*Leeds"))
    first = chat.conversation

    page.get_by_role("link", name="New chat").click()
    chat.ask("Where do I live?")
    expect(chat.text).to_contain_text("Leeds")
    expect(chat.answer.get_by_text("From your memory", exact=True)).to_be_visible()
    expect(chat.answer.get_by_role("link", name="Leeds")).to_be_visible()
    chat.button("Why this answer").click()
    why = page.get_by_role("group", name="Why this answer")
    why.get_by_role("link", name="Leeds").first.click()
    expect(page).to_have_url(re.compile(f"/c/{first}/#turn-"))
    expect(page.locator(".question")).to_have_class(REVEALED)


def test_a_proposed_fact_is_approved_and_then_undone(chat, member):
    chat.page.get_by_role("button", name="Ask me first").click()
    expect(chat.page.locator("#memory-choice")).to_be_hidden()
    chat.ask(LEEDS)
    expect(chat.learned).to_contain_text("Remember this?")
    chat.button("Approve").click()
    expect(chat.learned).to_contain_text("Memory updated")
    assert [fact["status"] for fact in facts_of(member)] == ["current"]
    chat.button("Undo").click()
    expect(chat.learned).to_contain_text("Not remembered")
    assert facts_of(member) == []


def test_earlier_chats_are_learned_from_and_a_fact_is_corrected_then_erased(visit, member):
    member.ask(member.start(), LEEDS)
    page = visit(member.server, member.user, "/memory/")
    page.get_by_role("radio", name="On Remembers").check()
    page.get_by_role("button", name="Learn from earlier chats").click()
    fact = page.get_by_role("list", name="Remembered").get_by_role("listitem")
    fact.get_by_role("button", name="Correct").click()
    corrected = "I live in York <img src=x>"
    page.get_by_label("What to remember").fill(corrected)
    page.keyboard.press("Enter")
    expect(fact).to_contain_text(corrected)
    fact.get_by_role("button", name="Sources and history").click()
    expect(fact.locator(".held")).to_contain_text(["Leeds", corrected])

    page.get_by_role("radio", name="Off").click()
    expect(page.get_by_role("dialog")).to_contain_text("2 remembered facts")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("radio", name="On Remembers")).to_be_checked()
    page.get_by_role("radio", name="Off").click()
    page.get_by_role("button", name="Turn off and erase").click()
    expect(page.get_by_text("No facts are remembered")).to_be_visible()


def test_a_temporary_chat_stays_one_through_a_reload_and_recalls_nothing(chat, member):
    consent_to(member, "on")
    member.post("memories/", json={"text": LEEDS}).raise_for_status()
    chat.button("Temporary chat").click()
    chat.page.reload()
    chat.ask("Where do I live?")
    expect(chat.page.locator("#temporary-mark")).to_be_visible()
    expect(chat.text).not_to_contain_text("Leeds")
    assert member.get(f"conversations/{chat.conversation}/").json()["temporary"]
