import socket

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import QUESTION, REFUNDS, ChatPage
from tests.scripted_model import Reply


def test_no_answer_title_or_file_name_loads_an_image_or_runs_a_script(
    visit, add_documents, make_client, model_server, model
):
    staff = make_client("staff")
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        address = f"http://127.0.0.1:{elsewhere.getsockname()[1]}/a.png"
        markup = "<img src=x onerror=alert(1)>"
        add_documents({f"{markup}.md": f"# Refunds `{markup}`\n\n{REFUNDS} `{markup}`"})
        answer = f"![a]({address}) <img src={address}> <script>alert(1)</script> {markup}"
        model.script(Reply([answer, " [b](javascript:alert(1)) [1]"], delay=0.1))
        page = visit(model_server, staff.user, f"/c/{staff.start(title=markup)}/")
        planted = page.locator("body script, img:not(.brand img), a[href^=javascript]")

        chat = ChatPage(page)
        chat.ask(f"{QUESTION} {markup}")
        chat.answer.locator(".chip").click()
        shown = (chat.questions, chat.text, chat.passage, chat.history, chat.choose("Delete").last)
        for place in shown:
            expect(place).to_contain_text(markup)
        expect(planted).to_have_count(0)

        page.goto("/documents/")
        expect(page.locator(".document")).to_contain_text(markup)
        expect(planted).to_have_count(0)

        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
