"""A real SMTP server on loopback, and what it was sent."""

import re
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.services import free_port

SITE = "https://chat.example.org"


class Mailbox:
    def __init__(self):
        self.port, self.messages, self.refusal = free_port(), [], ""

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return f"{self.refusal} {envelope.rcpt_tos[0]}"
        message = message_from_bytes(envelope.content, policy=policy.default)
        assert envelope.rcpt_tos == [message["To"]]
        self.messages.append(message)
        return "250 OK"

    def to(self, address):
        return [message for message in self.messages if message["To"] == address]

    def subjects(self, address):
        return [message["Subject"].partition(" · ")[0] for message in self.to(address)]

    def link(self, address):
        """The first link in the last message."""
        return re.search(r"https?://\S+", text_of(self.to(address)[-1]))[0]

    def form(self, **changes):
        server = {"host": "127.0.0.1", "port": self.port, "security": "none"}
        return server | {"sender": "chat@example.org", "site_url": SITE} | changes


def text_of(message, kind="plain"):
    return message.get_body([kind]).get_content()


@contextmanager
def smtp_server(**options):
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
