"""MCP servers and models as they come: rich results, sessions, long lists, and changes."""

import json
from types import SimpleNamespace

import pytest
from mcp import types
from mcp.server.mcpserver import Context, MCPServer

from conversations.answering import exchange
from conversations.assistants.models import Assistant, Tool, ToolServer
from ragchat.inference.tokens import estimate_tokens
from tests.assistants.test_outside_tools import FORECAST, WEATHER
from tests.operations.test_dashboard import counted
from tests.scripted_model import USAGE, Reply, error_reply
from tests.support.assisting import calling
from tests.support.clients import expect
from tests.support.tool_server import TOKEN, serving


@pytest.fixture
def tools():
    return MCPServer("weather", log_level="CRITICAL")


def test_resources_links_and_data_reach_the_model_once(asker, model, setup, tools):
    @tools.tool()
    def report() -> types.CallToolResult:
        file = types.TextResourceContents(uri="repo://notes.md", text="Gales on Friday")
        content = [
            types.TextContent(type="text", text="Downloaded."),
            types.EmbeddedResource(type="resource", resource=file),
            types.ResourceLink(type="resource_link", name="Map", uri="https://maps.example/1"),
        ]
        return types.CallToolResult(content=content, structured_content={"knots": 41})

    @tools.tool()
    def wind() -> dict[str, int]:
        return {"knots": 17}

    model.script(calling("weather__report", {}), calling("weather__wind", {}))
    with serving(tools) as url:
        asker.ask(asker.start(assistant=setup.with_tools(url, ["report", "wind"])), WEATHER)
    first, second = (request["messages"][-1]["content"] for request in model.requests[1:])
    for words in ("Downloaded.", "Gales on Friday", "https://maps.example/1", '"knots": 41'):
        assert words in first
    assert second.count("17") == 1


def test_the_calls_of_one_answer_share_a_session_and_no_other_does(asker, model, setup, tools):
    sessions = []

    @tools.tool()
    def visit(context: Context) -> str:
        sessions.append(context.request_context.request.headers["mcp-session-id"])
        return "Done."

    with serving(tools, keeps_sessions=True) as url:
        conversation = asker.start(assistant=setup.with_tools(url, ["visit"]))
        for _ in range(2):
            model.script(*[calling("weather__visit", {})] * 2, Reply(["Done."]))
            asker.ask(conversation, WEATHER)
    assert sessions[0] == sessions[1] != sessions[2] == sessions[3]


def test_tools_that_do_not_fit_are_left_out_and_that_is_said(asker, model, setup, weather, shop):
    assistant = Assistant.objects.get(pk=setup.with_tools(weather[0]))
    server = ToolServer.objects.get()
    wordy = [
        Tool(server=server, name=f"a{n}", description="Files a form. " * 100) for n in range(26)
    ]
    last = Tool(server=server, name="z", description="Tracks refunds. " * 100)
    assistant.tools.set(Tool.objects.bulk_create([*wordy, last]))
    answer = asker.ask(asker.start(assistant=str(assistant.pk)), "How long do refunds take?")
    (request,) = model.requests
    assert estimate_tokens(json.dumps(request)) + request["max_tokens"] < 4096
    assert "weather__z" in str(request["tools"]) and "5 to 7" in str(request["messages"])
    assert f"no room for {27 - len(request['tools'])} of" in answer["notice"]


def test_a_tool_that_is_missing_for_a_while_is_kept_and_that_is_said(setup, tools):
    def save():
        address = f"toolserver/{ToolServer.objects.get().pk}/change/"
        assert setup.post(address, name="weather", url=url, token=TOKEN).status_code == 302
        return setup.browser.get("/admin/assistants/toolserver/").text

    tools.add_tool(lambda: "Low.", "tide")
    with serving(tools) as url:
        assistant = Assistant.objects.get(pk=setup.with_tools(url, ["tide"]))
        tools.remove_tool("tide")
        assert "no longer offers tools that assistants have: tide." in save()
        assert assistant.tools.get().safe
        assistant.tools.clear()
        assert "no longer offers" not in save() and not Tool.objects.exists()


def test_a_mistyped_model_is_not_saved(setup, model):
    model.script(error_reply(404))
    refused = setup.post("assistant/add/", name="Typo", slug="typo", model="gtp-5")
    assert "The model was not found" in refused.text and Assistant.objects.count() == 1
    saved = setup.assistant(model="gpt-5")
    renamed = setup.post(f"assistant/{saved}/change/", name="New", slug="new", model="gpt-5")
    assert renamed.status_code == 302
    assert [request["model"] for request in model.requests] == ["gtp-5", "gpt-5"]


def test_an_assistant_is_offered_only_to_those_who_can_read_something_of_it(setup, staff, member):
    def offered(client):
        listed = [each["model"] for each in expect(client.get("assistants/"))["results"]]
        models = expect(client.get(f"{client.server.url}/v1/models"))["data"]
        assert listed == [each["id"] for each in models]
        return len(listed)

    pay = expect(staff.post("collections/", json={"name": "Pay", "restricted": True}), 201)["id"]
    news = expect(staff.post("collections/", json={"name": "News", "restricted": False}), 201)["id"]
    setup.assistant(collections=[pay], starters="Who is paid most?")
    setup.assistant(collections=[pay, news])
    assert (offered(staff), offered(member)) == (3, 2)


def test_a_call_that_ends_in_a_fixed_reply_is_counted(asker, model, setup, weather, settings):
    settings.APPROVAL_SECONDS = 0
    model.script(FORECAST, Reply(["Sleet."]))
    answer = asker.ask(asker.start(assistant=setup.with_tools(weather[0])), WEATHER)
    assert answer["mode"] != "model" and counted()["tokens.prompt"] == 2 * USAGE["prompt_tokens"]


def test_waiting_for_a_person_stops_every_clock(monkeypatch):
    now = [0]
    monkeypatch.setattr(exchange, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    draft = exchange.Draft(asked_at=0)
    with draft.timing("model"):
        now[0] += 2
        with draft.untimed():
            now[0] += 600
        draft.write("Sleet.")
    assert draft.figures["milliseconds"] == {"model": 2000, "first_token": 2000}
