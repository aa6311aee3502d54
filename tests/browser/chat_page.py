"""The chat page, as a person uses it."""

import threading

from playwright.sync_api import expect

from tests.scripted_model import Reply

REFUNDS = "Refunds take 5 to 7 business days."
QUESTION = "How long do refunds take?"
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}


class ChatPage:
    def __init__(self, page):
        self.page = page
        self.box = page.get_by_label("Your question")
        self.questions = page.locator(".question p")
        self.answers = page.locator(".answer")
        self.answer = self.answers.last
        self.text = self.answer.locator(".prose")
        self.passage = page.locator("#passage")
        self.refusal = page.locator("#refusal")
        self.learned = page.locator(".learned")
        self.history = page.get_by_role("navigation", name="Conversations")

    @property
    def conversation(self):
        return self.page.url.split("/")[-2]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def send(self, question=QUESTION):
        self.box.fill(question)
        self.box.press("Enter")

    def ask(self, question=QUESTION, status="complete"):
        earlier = self.answers.count()
        self.send(question)
        expect(self.answers.nth(earlier)).to_have_attribute("data-status", status)

    def expect_status(self, status):
        expect(self.answer).to_have_attribute("data-status", status)

    def choose(self, action):
        """From the menu of the newest conversation."""
        self.history.get_by_role("button", name="Options for").first.click()
        self.button(action).click()
        return self.page.get_by_role("dialog")


def hold_reply(model, chunks, after):
    """Scripts a reply that pauses after some chunks, until the returned event is set."""
    release = threading.Event()
    model.script(Reply(chunks, hold=release, hold_after=after))
    return release


def choose_files(page, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(
        [
            {"name": name, "mimeType": "application/octet-stream", "buffer": content}
            for name, content in files.items()
        ]
    )


def press(scope, name, role="button"):
    scope.get_by_role(role, name=name, exact=True).first.click()
