"""Assistants and MCP servers, set up through the admin's own pages."""

import json
import secrets

import pytest

from tests.scripted_model import Reply, delta_event
from tests.support.browsing import signed_in, submit
from tests.support.fixtures import PASSWORD
from tests.support.tool_server import TOKEN, tool_server


def calling(name, arguments, said=""):
    """A reply that calls a tool, in pieces as OpenAI sends it."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    pieces = [
        {"id": "call_a", "function": {"name": name, "arguments": ""}},
        *({"function": {"arguments": part}} for part in (text[:5], text[5:])),
    ]
    events = [delta_event(tool_calls=[{"index": 0, **piece}]) for piece in pieces]
    return Reply([said, *events], finish="tool_calls")


class Setup:
    def __init__(self, browser):
        self.browser = browser

    def post(self, path, **fields):
        return submit(
            self.browser, "/admin/assistants/assistant/add/", f"/admin/assistants/{path}", **fields
        )

    def assistant(self, **fields):
        from conversations.assistants.models import Assistant

        slug = f"helper-{secrets.token_hex(3)}"
        saved = self.post("assistant/add/", **{"name": slug, "slug": slug} | fields)
        assert saved.status_code == 302, saved.text
        return str(Assistant.objects.get(slug=slug).pk)

    def with_tools(self, url, safe=()):
        from conversations.assistants.models import Tool

        saved = self.post("toolserver/add/", name="weather", url=url, token=TOKEN)
        assert saved.status_code == 302, saved.text
        if chosen := [str(tool.pk) for tool in Tool.objects.filter(name__in=safe)]:
            self.post("tool/", action="mark_safe", _selected_action=chosen)
        return self.assistant(tools=[str(tool.pk) for tool in Tool.objects.all()])


@pytest.fixture(scope="session")
def weather_server():
    with tool_server() as running:
        yield running


@pytest.fixture
def weather(weather_server):
    weather_server[1].clear()
    return weather_server


@pytest.fixture
def setup(make_user, model_server):
    return Setup(signed_in(model_server, make_user("admin", PASSWORD)))
