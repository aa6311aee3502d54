"""Through the official client."""

import json
import subprocess
import sys

import pytest
from mcp import MCPError

from tests.knowledge.test_access import QUESTION as BONUS
from tests.support.clients import expect
from tests.support.mcp_client import session
from tests.support.remembering import ask_anew, consent, facts, tell, texts
from tests.support.traces import files_holding, has_figure, new_marker, tables_holding


def call(client, tool, mode="auto", **arguments):
    result = session(client, lambda mcp: mcp.call_tool(tool, arguments), mode)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def refusal(client, tool, **arguments):
    result = session(client, lambda mcp: mcp.call_tool(tool, arguments))
    assert result.is_error
    return result.content[0].text


def recalled(client, query):
    return str(call(client, "recall", query=query))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_searches_remembers_recalls_and_forgets(member, shop, mode):
    tools = session(consent(member), lambda mcp: mcp.list_tools(), mode).tools
    assert [tool.name for tool in tools] == ["search", "recall", "remember", "forget"]
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["forget"]
    (best,) = call(member, "search", mode, query="How long do refunds take?", k=1)["results"]
    assert best["filename"] == "refunds.txt" and "5 to 7" in best["text"]

    marker = new_marker()
    fact = call(member, "remember", mode, text=f"My boat is called {marker}")
    assert marker in ask_anew(member, "What is my boat called?")["content"]
    assert not tables_holding(marker) and not files_holding(marker)
    found = call(member, "recall", mode, query="What is my boat called?")["results"]
    assert (found[0]["id"], fact["status"]) == (fact["id"], "current")
    call(member, "forget", mode, id=fact["id"])
    assert not facts(member) and marker not in recalled(member, "What is my boat called?")


def test_everything_is_under_the_token_owners_access(pay, staff, member):
    assert has_figure(call(staff, "search", query=BONUS), 4711)
    assert not has_figure(call(member, "search", query=BONUS), 4711)
    fact = call(consent(member), "remember", text="I live in Leeds")
    assert "Leeds" not in recalled(consent(staff), "Where do I live?")
    assert "does not exist" in refusal(staff, "forget", id=fact["id"])
    assert "found nothing" in call(staff, "forget", about="Leeds")["outcome"]
    assert "Leeds" in recalled(member, "Where do I live?")


def test_memory_needs_consent_and_forgetting_does_not(member):
    assert "Memory is off" in refusal(member, "remember", text="I live in Leeds")
    assert "Memory is off" in refusal(member, "recall", query="Where do I live?")
    fact = call(consent(member, "review"), "remember", text="I live in Leeds")
    assert fact["status"] == "proposed" and "Leeds" not in recalled(member, "Where do I live?")
    expect(member.patch(f"memories/{fact['id']}/", json={"approved": True}))
    assert "Leeds" in recalled(member, "Where do I live?")
    assert "Memory is paused" in refusal(consent(member, "paused"), "recall", query="Where?")
    assert "forgotten 1 fact" in call(member, "forget", about="Leeds")["outcome"]
    assert not facts(member)


def test_secrets_are_refused_and_nothing_sensitive_is_recalled(member):
    assert "never remembered" in refusal(
        consent(member), "remember", text="My password is hunter2!"
    )
    fact = call(member, "remember", text="I have diabetes")
    assert fact["status"] == "proposed"
    expect(member.patch(f"memories/{fact['id']}/", json={"approved": True}))
    assert "diabetes" in ask_anew(member, "Do I have diabetes?")["content"]
    assert "diabetes" not in recalled(member, "Do I have diabetes?")
    call(member, "forget", about="diabetes")
    assert not texts(member)


def test_a_past_turn_is_recalled_and_forgotten_by_its_id(member):
    tell(consent(member), "The workshop on kiln safety moved to the Harbour room.")
    question = "Which room is the workshop on kiln safety in?"
    (turn,) = call(member, "recall", query=question)["results"]
    assert turn["kind"] == "turn" and "Harbour" in turn["text"]
    call(member, "forget", id=turn["id"])
    assert "Harbour" not in recalled(member, question)


def test_bad_calls_are_refused_with_the_cause(member):
    assert "query: Field required" in refusal(member, "search")
    assert "empty" in refusal(member, "search", query=" \0 ")
    assert "k: Input should be less than or equal to 50" in refusal(
        member, "search", query="a", k=99
    )
    assert "500 characters" in refusal(member, "remember", text="x" * 501)
    assert "either id or about" in refusal(member, "forget")
    with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="tools are"), flatten_subgroups=True):
        call(member, "erase")


def test_bad_requests_are_refused(member):
    url, ping = f"{member.server.url}/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert expect(member.post(url, json=ping))["result"] == {}
    unknown = member.post(url, json=ping, headers={"Authorization": "Bearer rc_wrong"})
    assert (unknown.status_code, unknown.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert member.get(url, headers={"Accept": "text/event-stream"}).status_code == 405
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 100_000, b" " * 3_000_000):
        for version in ("2025-06-18", "2026-07-28"):
            headers = {"Content-Type": "application/json", "MCP-Protocol-Version": version}
            assert member.post(url, content=body, headers=headers).status_code in (400, 413)


@pytest.mark.slow
def test_a_server_starts_without_the_libraries_that_few_sites_need():
    script = "import sys, ragchat.asgi, ragchat.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "conversations.urls" in loaded
    assert not {"mcp", "drf_spectacular.generators"} & set(loaded)


def test_a_page_of_another_site_is_refused(member):
    def status(origin):
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        address = f"{member.server.url}/mcp"
        return member.post(address, json=ping, headers={"Origin": origin}).status_code

    assert [status(each) for each in (member.server.url, "https://other.example", "null")] == [
        200,
        403,
        403,
    ]
