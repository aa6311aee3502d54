import itertools
import json

from playwright.sync_api import expect

from tests.browser.chat_page import QUESTION, ChatPage, hold_reply
from tests.scripted_model import Reply
from tests.support.services import wait_until

NUMBERS = [f"{n} " for n in range(1, 201)]


def test_a_reload_and_a_second_tab_give_each_number_once(chat, model):
    release = hold_reply(model, NUMBERS, after=80)
    chat.send()
    expect(chat.text).to_have_text("".join(NUMBERS[:80]))
    chat.page.reload()
    second = ChatPage(chat.page.context.new_page())
    second.page.goto(chat.page.url)
    for tab in (chat, second):
        expect(tab.text).to_have_text("".join(NUMBERS[:80]))
    release.set()
    for tab in (chat, second):
        tab.expect_status("complete")
        expect(tab.text).to_have_text("".join(NUMBERS) + "Not found in the sources")

    second.ask("And how long do refunds take by card?")
    expect(chat.text).to_have_text("Hello there.")
    expect(chat.questions).to_have_count(2)


def test_the_page_follows_an_answer_until_the_reader_scrolls_up_and_stop_keeps_it(chat, model):
    model.script(Reply(itertools.repeat("More.\n\n"), delay=0.005))
    chat.send()
    paragraphs = chat.text.locator("p")
    expect(paragraphs.nth(40)).to_be_attached()
    expect(chat.questions).not_to_be_in_viewport()
    chat.page.mouse.move(700, 300)
    chat.page.mouse.wheel(0, -100_000)
    expect(chat.questions).to_be_in_viewport()
    expect(paragraphs.nth(paragraphs.count() + 20)).to_be_attached()
    expect(chat.questions).to_be_in_viewport()

    chat.button("Stop").click()
    chat.expect_status("stopped")
    expect(chat.answer).to_contain_text("Stopped.")
    expect(paragraphs.first).to_have_text("More.")
    wait_until(lambda: model.disconnects == 1)
    chat.button("Go to the latest message").click()
    expect(chat.button("Retry")).to_be_in_viewport()


def test_a_failed_answer_keeps_its_text_and_can_be_retried(chat, model):
    model.script(Reply(["Five to"], cut=True))
    chat.ask(status="failed")
    expect(chat.text).to_have_text("Five to")
    expect(chat.answer).to_contain_text("This answer failed.")
    chat.button("Retry").click()
    chat.expect_status("complete")
    expect(chat.answers.locator(".prose")).to_have_text(["Hello there."])
    expect(chat.questions).to_have_text([QUESTION])


def test_only_real_citations_link_before_and_after_a_reload(chat, model, add_documents):
    add_documents({"cards.txt": "Refunds to a card take 3 days longer."})
    model.script(Reply(["See ", "[", "1", "] and [7]", ", not `data[1]`."], delay=0.02))
    chat.ask()
    for _ in range(2):
        expect(chat.text.locator("button")).to_have_text(["1"])
        expect(chat.text).to_contain_text("and [7]")
        expect(chat.text.locator("code")).to_have_text("data[1]")
        expect(chat.answer.locator(".chip:visible")).to_have_count(1)
        chat.button("1 also consulted").click()
        expect(chat.answer.locator(".chip:visible")).to_have_count(2)
        chat.page.reload()


def test_a_question_whose_acknowledgement_is_lost_is_asked_once(chat, model, asker):
    asks = []

    def lose_the_first_reply(socket):
        server = socket.connect_to_server()

        def forward(frame):
            server.send(frame)
            if json.loads(frame)["type"] == "ask":
                asks.append(frame)

        socket.on_message(forward)
        if not asks:
            server.on_message(lambda event: socket.close())

    chat.page.route_web_socket("**/ws/**", lose_the_first_reply)
    chat.page.reload()
    chat.ask()
    first, second = asks
    assert first == second
    expect(chat.questions).to_have_text([QUESTION])
    assert len(asker.turns(chat.conversation)) == 2
    assert len(model.requests) == 1


def test_a_refused_question_stays_in_the_composer_with_the_reason(chat):
    too_long = "x" * (int(chat.box.get_attribute("data-max-length")) + 1)
    chat.send(too_long)
    expect(chat.refusal).to_contain_text("the limit is")
    expect(chat.box).to_have_value(too_long)

    chat.page.context.set_offline(True)
    chat.send()
    expect(chat.refusal).to_contain_text("cannot be reached")
    expect(chat.box).to_have_value(QUESTION)
    chat.page.context.set_offline(False)

    chat.send("\u200b")
    expect(chat.refusal).to_have_text("The message is empty.")
    expect(chat.box).to_have_value("\u200b")
    expect(chat.questions).to_have_count(0)
    chat.ask()
    expect(chat.refusal).to_be_hidden()


def test_a_question_that_never_left_is_sent_again_after_a_reload(chat, asker):
    lost = []

    def swallow_the_first_question(socket):
        if lost:
            socket.connect_to_server()
        else:
            socket.on_message(lambda frame: lost.append(frame))

    chat.page.route_web_socket("**/ws/**", swallow_the_first_question)
    chat.page.reload()
    chat.send()
    wait_until(lambda: chat.page.title() and lost)  # asking the page lets Playwright's events run
    chat.page.reload()
    chat.expect_status("complete")
    assert [turn["content"] for turn in asker.turns(chat.conversation)] == [
        QUESTION,
        "Hello there.",
    ]
