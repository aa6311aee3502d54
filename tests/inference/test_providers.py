import asyncio

import pytest

from ragchat.inference import chat
from ragchat.inference.chat_config import ChatConfig, ModelInfo, model_info
from ragchat.inference.chat_errors import ChatError
from ragchat.inference.chat_requests import Message
from ragchat.inference.reasoning import Retract
from ragchat.inference.tool_calls import ToolSpec
from tests.inference.test_chat import (
    HELLO,
    NEVER,
    QUESTION,
    STOP,
    ask,
    describe,
    model_at,
    wait_until,
)
from tests.scripted_model import Reply, delta_event, error_reply

TOOLS = [ToolSpec("clock", "Tells the time.", {"type": "object"})]
CALL = {"index": 0, "id": "c1", "function": {"name": "clock", "arguments": "{}"}}
SIGNED = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}


def sent(server, name):
    return [request.get(name) for request in server.requests]


def take_a_step(server, *chunks):
    server.script(Reply(chunks, finish="tool_calls"))
    finish = ask(model_at(server), tools=TOOLS)[-1]
    server.requests.clear()
    return [*QUESTION, finish.message, Message("tool", "Noon", call_id=finish.calls[0].id)]


@pytest.mark.parametrize(
    ("name", "context"),
    [
        ("openai/gpt-4.1", 1_000_000),
        ("models/gemini-2.5-flash", 128_000),
        ("x-ai/Grok-4", 128_000),
        ("deepseek-chat", 64_000),
        ("mistral-large-latest", 32_000),
        ("codestral-latest", 32_000),
        ("mistral-large", 4096),
        ("mistralai/magistral-small-2509", 4096),
        ("deepseek-r1", 4096),
        ("openai/gpt-oss-20b", 4096),
        ("someone/claude-distilled:8b", 4096),
        ("ollama/gpt-4o", 4096),
    ],
)
def test_hosted_families_are_known_but_open_weights_are_not(name, context):
    assert model_info(ChatConfig(""), name).context_tokens == context


@pytest.mark.parametrize(
    ("entry", "context"),
    [
        ({"context_window": 9000}, 9000),
        ({"id": "models/gpt-4o", "max_context_length": 9000}, 9000),
        ({"max_context_length": 90_000, "loaded_context_length": 9000}, 9000),
        ({"context_length": "long", "max_model_len": 0}, 128_000),
        ({"id": "gpt-4o:latest"}, 4096),  # a copy that Ollama serves under that name
    ],
)
def test_a_named_model_is_looked_up_once(server, entry, context):
    server.models = [{"id": "other", "max_model_len": 2000}, 7, {"id": "gpt-4o", **entry}]
    model = model_at(server, model="gpt-4o")
    assert describe(model).context_tokens == describe(model).context_tokens == context
    assert server.model_listings == 1


@pytest.mark.parametrize(
    "listing",
    [error_reply(404), error_reply(401), error_reply(500), Reply(body="{oops"), Reply(hold=NEVER)],
)
def test_a_named_model_answers_without_a_listing(server, monkeypatch, listing):
    monkeypatch.setattr(chat, "LISTING_SECONDS", 0.3)
    server.models = listing
    model = model_at(server)
    assert ask(model) == ask(model) == HELLO
    assert server.model_listings <= 1


def test_a_server_that_was_starting_is_asked_again(server, monkeypatch):
    monkeypatch.setattr(chat, "_AFTER_FAILED_LISTING", 0)
    server.models = error_reply(503)
    model = model_at(server)
    assert not describe(model).is_capable
    server.models = [{"id": "small", "max_model_len": 32768}]
    assert describe(model).is_capable


def test_a_listing_that_outlasts_one_caller_does_not_hold_up_the_next(server):
    async def give_up():
        describing = asyncio.create_task(model.describe())
        await asyncio.to_thread(wait_until, lambda: server.model_listings)
        describing.cancel()

    server.models = Reply(hold=NEVER)
    model = model_at(server)
    asyncio.run(give_up())
    assert ask(model) == HELLO and server.model_listings == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (4096, 1024, False)),
        ({"context_tokens": 15_999}, (15_999, 2048, False)),
        ({"context_tokens": 16_000}, (16_000, 4000, True)),
        ({"model_class": "capable"}, (32_000, 4096, True)),
        ({"model_class": "capable", "context_tokens": 8000}, (8000, 2000, True)),
        ({"model_class": "small", "context_tokens": 64_000}, (64_000, 2048, False)),
        ({"model_class": "capable", "answer_tokens": 500}, (32_000, 500, True)),
    ],
)
def test_the_class_follows_the_context_unless_it_is_set(options, expected):
    assert model_info(ChatConfig("", **options), "any") == ModelInfo("any", *expected)


def test_a_signature_that_follows_its_call_goes_back_with_it(server):
    pieces = [CALL, {"index": 0, **SIGNED}]
    ask(model_at(server), take_a_step(server, delta_event(tool_calls=pieces)), tools=TOOLS)
    said = server.requests[0]["messages"][1]
    assert said["tool_calls"][0].items() >= SIGNED.items() and "reasoning_content" not in said


def test_reasoning_goes_back_with_its_call_unless_that_is_refused(server):
    thoughts = [delta_event(reasoning_content=part) for part in ("Hm", "m.", None)]
    messages = take_a_step(server, *thoughts, "One moment.", delta_event(tool_calls=[CALL]))
    server.script(error_reply(400, "property 'reasoning_content' is unsupported"))
    assert ask(model_at(server), messages, tools=TOOLS) == HELLO
    first, second = (messages[1] for messages in sent(server, "messages"))
    assert first == second | {"content": "One moment.", "reasoning_content": "Hmm."}
    assert "reasoning_content" not in second


@pytest.mark.parametrize("effort", [None, "low"])
def test_reasoning_is_turned_off_only_beside_tools_where_they_need_that(server, effort):
    server.script(error_reply(400, "To use function tools, set reasoning_effort to 'none'."))
    model = model_at(server, reasoning_effort=effort or "")
    assert ask(model, tools=TOOLS) == ask(model, tools=TOOLS) == ask(model) == HELLO
    assert sent(server, "reasoning_effort") == [effort, "none", "none", effort]


def test_a_side_call_asks_for_no_reasoning_until_that_is_refused(server):
    server.script(error_reply(400, "This model only works in thinking mode."))
    model = model_at(server, reasoning_effort="high")
    assert ask(model, is_side_call=True) == ask(model, is_side_call=True) == ask(model) == HELLO
    assert sent(server, "reasoning_effort") == ["none", None, None, "high"]


@pytest.mark.parametrize(("context", "limit"), [(4096, 1024), (64_000, 2200)])
def test_a_side_call_has_room_to_reason_anyway(server, context, limit):
    ask(model_at(server, context_tokens=context), max_tokens=200, is_side_call=True)
    assert sent(server, "max_tokens") == [limit]


def test_a_refusal_is_an_answer_but_no_summary(server):
    server.default = Reply([delta_event(content=None, refusal="I cannot help.")])
    assert ask(model_at(server)) == ["I cannot help.", STOP]
    with pytest.raises(ChatError, match="no answer"):
        ask(model_at(server), is_side_call=True)


def test_a_schema_always_has_properties(server):
    ask(model_at(server), tools=TOOLS)
    [[tool]] = sent(server, "tools")
    assert tool["function"]["parameters"] == {"type": "object", "properties": {}}


@pytest.mark.parametrize("refusals", range(3))
def test_the_last_round_forbids_calls_in_a_way_that_the_server_takes(server, refusals):
    server.script(*[error_reply(400)] * refusals)
    model = model_at(server)
    assert [ask(model, tools=TOOLS, may_call=False) for _ in range(2)] == [HELLO] * 2
    ask(model, tools=TOOLS)
    ways = [(True, "none"), (False, None), (True, None)]
    expected = [*ways[: refusals + 1], ways[refusals], (True, None)]
    assert [("tools" in each, each.get("tool_choice")) for each in server.requests] == expected


def test_a_model_that_calls_in_the_last_round_is_asked_again_without_tools(server):
    server.script(Reply(["One moment.", delta_event(tool_calls=[CALL])]))
    events = ask(model_at(server), tools=TOOLS, may_call=False)
    assert events == ["One moment.", Retract(), *HELLO] and not events[-1].calls
    assert "tools" not in server.requests[1]


@pytest.mark.parametrize(
    ("entry", "options", "temperature"),
    [
        ({"id": "smol", "context_length": 4096}, {}, 0),
        ({"id": "smol", "context_length": 4096}, {"temperature": 0.6}, 0.6),
        ({"id": "qwen3:4b"}, {}, 0),
        ({"id": "large", "context_length": 64_000}, {}, None),
        ({"id": "a-deployment"}, {}, None),
    ],
)
def test_only_a_small_model_of_ones_own_is_kept_from_sampling(server, entry, options, temperature):
    server.models = [entry]
    ask(chat.ChatModel(ChatConfig(server.url, **options)))
    assert sent(server, "temperature") == [temperature]
