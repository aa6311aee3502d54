from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage
from tests.scripted_model import Reply
from tests.support.assisting import calling


def test_a_call_is_approved_after_a_reload(visit, asker, model, setup, weather):
    url, asked = weather
    assistant = setup.with_tools(url)
    model.script(calling("weather__forecast", {"city": "<b>Leeds</b>"}), Reply(["Sleet."]))
    chat = ChatPage(visit(asker.server, asker.user))
    chat.page.get_by_label("Assistant", exact=True).select_option(assistant)
    chat.send("What will the weather be in Leeds?")
    step = chat.answer.locator(".step")
    expect(step).to_contain_text("Needs your approval")
    chat.page.reload()
    expect(step.locator("[data-arguments]")).to_contain_text('"city": "<b>Leeds</b>"')
    expect(chat.page.get_by_label("Assistant", exact=True)).to_have_value(assistant)
    assert not asked
    chat.button("Allow").click()
    expect(chat.text).to_have_text("Sleet.")
    step.locator("summary").click()
    expect(step.locator("[data-result]")).to_contain_text("3 degrees")


def test_a_starter_is_asked_and_the_assistant_can_be_switched(visit, asker, model, setup, refunds):
    general = setup.assistant(name="Generalist", general_knowledge="on", starters="Who was Homer?")
    chat = ChatPage(visit(asker.server, asker.user))
    choice = chat.page.get_by_label("Assistant", exact=True)
    choice.select_option(general)
    chat.button("Who was Homer?").click()
    expect(chat.answer.get_by_text("From general knowledge")).to_be_visible()
    expect(chat.answer.locator("[data-assistant]")).to_have_text("Generalist")
    choice.select_option(label="ragchat")
    chat.ask()
    expect(chat.answer.locator("[data-assistant]")).to_have_text("ragchat")


def test_a_chat_whose_assistant_is_no_longer_offered_goes_on_with_the_one_shown(
    visit, asker, staff, setup
):
    pay = staff.post("collections/", json={"name": "Pay", "restricted": True}).json()["id"]
    conversation = asker.start(assistant=setup.assistant(collections=[pay]))
    asker.ask(conversation, "Hello")
    page = visit(asker.server, asker.user)
    with page.expect_response(lambda response: response.request.method == "PATCH") as switched:
        page.get_by_role("link", name="Hello").click()
    assert switched.value.json()["assistant"] == asker.get("assistants/").json()["results"][0]["id"]
