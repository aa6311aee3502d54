"""Memory in the chat and on its own page, with no chat model."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage
from tests.browser.test_accessibility import serious_faults
from tests.scripted_model import Reply

LEEDS = "I live in Leeds"
MANAGER = "My manager is Sam Okoro"
REVEALED = re.compile("is-revealed")


@pytest.fixture
def chat(visit, member):
    return ChatPage(visit(member.server, member.user))


def consent_to(member, memory):
    member.http.put("me/consent/", json={"memory": memory}).raise_for_status()


def remember(member, *texts):
    consent_to(member, "on")
    return [member.post("memories/", json={"text": text}).json()["id"] for text in texts]


def listed(page, name):
    return page.get_by_role("list", name=name).get_by_role("listitem")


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
    fact = listed(page, "Remembered")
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
    remember(member, LEEDS)
    chat.button("Temporary chat").click()
    chat.page.reload()
    chat.ask("Where do I live?")
    expect(chat.page.locator("#temporary-mark")).to_be_visible()
    expect(chat.text).not_to_contain_text("Leeds")
    assert member.get(f"conversations/{chat.conversation}/").json()["temporary"]


def test_only_a_used_fact_has_a_chip_which_finds_it_once_corrected(visit, asker, model):
    leeds, manager = remember(asker, LEEDS, MANAGER)
    asker.http.patch(f"memories/{manager}/", json={"pinned": True}).raise_for_status()
    model.default = Reply(["You live in Leeds."])
    chat = ChatPage(visit(asker.server, asker.user))
    page = chat.page
    chat.ask("Where do I live?")
    expect(page.locator(".memory-chip")).to_contain_text([LEEDS])
    expect(page.locator(".memory-chip")).to_have_count(1)
    chat.button("Why this answer").click()
    page.get_by_text("1 item that the answer did not draw on").click()
    expect(page.locator(".also-shown li")).to_contain_text([MANAGER])

    asker.http.patch(f"memories/{leeds}/", json={"text": "I live in York"}).raise_for_status()
    page.locator(".memory-chip").click()
    row = listed(page, "No longer current")
    expect(row).to_be_focused()
    expect(row.get_by_text("You wrote this on the Memory page")).to_be_in_viewport()
    chat.button("Read my conversations again").click()
    expect(page.locator("#toast")).to_contain_text("again")


def test_many_chips_are_folded(chat, member):
    remember(
        member,
        *(f"I like {each}" for each in ["tea", "jazz", "chess", "owls", "maps", "figs", "rain"]),
    )
    chat.ask("What do you remember about me?")
    chat.button("2 more from memory").click()
    expect(chat.page.locator(".memory-chip")).to_have_count(7)


def test_a_name_narrows_the_facts_and_a_preview_follows_a_deletion(visit, member):
    remember(member, LEEDS, MANAGER, "I row in leeds <img src=x>", "I like leedsish pies")
    page = visit(member.server, member.user, "/memory/")
    name = page.locator("#names").get_by_role("button").first
    expect(name).to_have_text("Leeds 2")
    name.click()
    expect(listed(page, "Remembered")).to_contain_text(["<img src=x>", LEEDS])
    expect(listed(page, "Remembered")).to_have_count(2)
    name.click()
    expect(listed(page, "Remembered")).to_have_count(4)

    page.get_by_label("A question to try").fill("Who is my manager?")
    page.keyboard.press("Enter")
    expect(listed(page, "For this question")).to_contain_text([MANAGER])
    expect(page.locator("[data-part=no-model]")).to_be_visible()
    page.get_by_role("button", name=f"Delete: {MANAGER}").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text(MANAGER).filter(visible=True)).to_have_count(0)
    page.get_by_role("radio", name="Paused").check()
    expect(page.locator("#preview")).to_be_hidden()


@pytest.mark.parametrize(("choice", "left"), [("Keep", 1), ("Forget", 0)])
def test_a_request_to_forget_waits_on_the_memory_page(visit, member, choice, left):
    remember(member, LEEDS)
    member.ask(member.start(), "forget everything")
    page = visit(member.server, member.user, "/memory/")
    requests = page.get_by_role("group", name="Requests to forget")
    expect(requests).to_contain_text("Forget everything?")
    if left:
        assert not serious_faults(page)
    requests.get_by_role("button", name=choice).click()
    expect(page.locator("#facts")).to_be_focused()
    expect(requests).to_be_hidden()
    expect(listed(page, "Remembered")).to_have_count(left)
