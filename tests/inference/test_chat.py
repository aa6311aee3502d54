import asyncio
import itertools
import socket
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest

from ragchat.inference import chat, openai_client
from ragchat.inference.chat import ChatModel
from ragchat.inference.chat_config import DEFAULT_OPENAI_MODEL, OPENAI_URL, ChatConfig, ModelInfo
from ragchat.inference.chat_errors import ChatError, ContextOverflow
from ragchat.inference.chat_replies import Finish
from ragchat.inference.chat_requests import Message
from ragchat.inference.reasoning import Retract
from tests.scripted_model import Reply, delta_event, error_reply

QUESTION = [Message("user", "Hi")]
STOP = Finish("stop", 11, 7)
STOP_WITHOUT_USAGE = Finish("stop", None, None)
HELLO = ["Hello", " there.", STOP]
NEVER = threading.Event()


def model_at(server, **options):
    return ChatModel(ChatConfig(**{"base_url": server.url, "model": "small", **options}))


async def collect(model, messages=QUESTION, **options):
    return [event async for event in model.stream(messages, **options)]


def ask(model, messages=QUESTION, **options):
    return asyncio.run(collect(model, messages, **options))


def failure(model):
    with pytest.raises(ChatError) as caught:
        ask(model)
    return caught.value


def describe(model):
    return asyncio.run(model.describe())


def wait_until(condition):
    """Blocks the loop on purpose, so that only what is already done can count."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_text_is_followed_by_one_finish_with_the_usage(server):
    assert ask(model_at(server)) == HELLO


def test_reaching_the_length_limit_is_a_normal_finish(server):
    server.script(Reply(["Half"], finish="length"))
    assert ask(model_at(server)) == ["Half", Finish("length", 11, 7)]


def test_text_is_cleaned_across_chunks(server):
    server.script(Reply(["\n ", " a\x00\r", "\nb \ud83d", "\ude00", "\udc00c"]))
    assert "".join(ask(model_at(server))[:-1]) == "a\nb 😀c"


def test_chunks_of_other_shapes_are_skipped(server):
    odd = [{"choices": []}, {"choices": [{}]}, {"choices": [{"delta": None}]}, {"choices": 3}]
    server.script(Reply([*odd, b"data: []\n\n", delta_event(content=5), "Yes"]))
    assert ask(model_at(server)) == ["Yes", STOP]


@pytest.mark.parametrize("ending", [{"cut": True}, {"hold": NEVER, "hold_after": 1}])
def test_an_answer_is_whole_without_its_usage(server, monkeypatch, ending):
    monkeypatch.setattr(chat, "_USAGE_SECONDS", 0.05)
    server.script(Reply([delta_event("stop", content="Yes")], **ending))
    assert ask(model_at(server)) == ["Yes", STOP_WITHOUT_USAGE]


def test_a_compatible_server_gets_only_what_it_understands(server):
    ask(model_at(server))
    assert server.requests == [
        {
            "model": "small",
            "messages": [{"role": "user", "content": "Hi"}],
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_tokens": 1024,
        }
    ]


def test_configured_options_are_sent(server):
    model = model_at(server, temperature=0, max_tokens_parameter="max_completion_tokens")
    ask(model, max_tokens=30)
    assert server.requests[0].items() >= {"temperature": 0, "max_completion_tokens": 30}.items()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (OPENAI_URL, {"max_completion_tokens": 1024, "store": False}),
        ("https://acme.openai.azure.com/openai/v1", {"max_completion_tokens": 1024}),
        ("https://api.openai.com.example/v1", {"max_tokens": 1024}),
    ],
)
def test_the_request_suits_the_host(server, monkeypatch, url, expected):
    loopback_client = openai_client.new_client(ChatConfig(server.url))
    monkeypatch.setattr(chat, "new_client", lambda config: loopback_client)
    ask(model_at(server, base_url=url))
    [request] = server.requests
    assert {key: request[key] for key in request if key.startswith(("max", "store"))} == expected


def test_rejected_parameters_are_adapted_and_remembered(server):
    server.script(
        error_reply(400, "Unknown field stream_options"),
        error_reply(400, "'max_tokens' is unsupported; use 'max_completion_tokens'"),
    )
    model = model_at(server)
    assert ask(model)[-1] == ask(model)[-1] == STOP_WITHOUT_USAGE
    assert ["max_completion_tokens" in sent for sent in server.requests] == [0, 0, 1, 1]


def test_an_adaptation_that_does_not_help_is_forgotten(server):
    server.script(*[error_reply(400, "No max_tokens or max_completion_tokens")] * 2)
    model = model_at(server)
    assert failure(model).kind == "rejected"
    assert ask(model) == HELLO
    assert "max_tokens" in server.requests[2]


def test_messages_are_repaired_to_alternate_after_one_system_message(server):
    turns = [
        ("system", "Rules"),
        ("assistant", "Welcome"),
        ("user", "One\ud800"),
        ("assistant", " "),
        ("system", "Sources"),
        ("user", "Two"),
    ]
    ask(model_at(server), [Message(*turn) for turn in turns])
    assert server.requests[0]["messages"] == [
        {"role": "system", "content": "Rules\n\nSources"},
        {"role": "user", "content": "One\n\nTwo"},
    ]


@pytest.mark.parametrize("key", ["", "configured"])
def test_the_sdks_environment_variables_are_ignored(server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nauthorization: ambient")
    assert ask(model_at(server, api_key=key)) == HELLO
    assert "ambient" not in str(server.request_headers)
    assert server.request_headers[0]["authorization"] == f"Bearer {key or 'unused'}"


@pytest.mark.parametrize("url", ["", "127.0.0.1/v1", "http://[", "http://127.0.0.1:port"])
def test_an_unusable_address_never_falls_back_to_another(server, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert failure(model_at(server, base_url=url)).kind == "misconfigured"
    assert not server.requests


def test_a_redirect_is_not_followed(server):
    server.script(Reply(status=307, headers={"Location": f"{server.url}/chat/completions"}))
    assert failure(model_at(server)).kind == "not_found"


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(["Half"], finish=None), "interrupted"),
        (Reply(["Half"], cut=True), "interrupted"),
        (Reply(["Half"], finish="abort"), "interrupted"),
        (Reply(["Half", {"error": {"message": "Out of memory"}}]), "server_error"),
        (Reply(["Half", b"data: {oops\n\n"]), "bad_response"),
        (Reply(["Half"], finish="content_filter"), "filtered"),
        (Reply(body="<html>Sign in</html>"), "bad_response"),
        (error_reply(200), "bad_response"),
        (Reply([" ", "\n"]), "empty"),
        (Reply(["<think>Hmm"], finish="length"), "only_reasoning"),
        (Reply(["Hmm", "</think>"]), "empty"),
        (error_reply(400, code="content_filter"), "filtered"),
        (error_reply(400, code="unsupported_value", param="temperature"), "temperature"),
        (error_reply(400, "max_tokens is too large"), "rejected"),
        (error_reply(401), "unauthorized"),
        (error_reply(404), "not_found"),
        (error_reply(429, type="insufficient_quota"), "billing"),
        (error_reply(429, code="project_spend_limit_exceeded"), "billing"),
        (Reply(status=429, headers={"Retry-After": "60"}), "busy"),
    ],
)
def test_failures_that_are_not_retried(server, reply, kind):
    server.script(reply)
    assert failure(model_at(server)).kind == kind
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        error_reply(400, code="context_length_exceeded"),
        error_reply(400, type="exceed_context_size_error"),
        error_reply(400, "'max_tokens' does not fit: the maximum context length is 4096"),
        Reply([{"error": {"message": "Context size has been exceeded."}}]),
    ],
)
def test_each_servers_overflow_is_recognised(server, reply):
    server.script(reply)
    assert isinstance(failure(model_at(server)), ContextOverflow)


@pytest.mark.parametrize(
    "reply", [error_reply(429), error_reply(502), Reply(["<think>Hmm"], cut=True)]
)
def test_a_passing_failure_before_any_text_is_retried(server, reply):
    server.script(reply)
    assert ask(model_at(server)) == HELLO


def test_there_is_only_one_layer_of_retries(server):
    server.default = error_reply(500)
    assert failure(model_at(server)).kind == "server_error"
    assert len(server.requests) == 3


def test_a_server_that_is_down_is_unreachable(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        assert failure(model_at(server, base_url=url)).kind == "unreachable"


def test_errors_repeat_neither_the_servers_text_nor_the_key(server):
    server.script(error_reply(401, "Bad key hunter2"))
    model = model_at(server, api_key="hunter2")
    assert "hunter2" not in "".join(traceback.format_exception(failure(model))) + repr(model.config)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body="", hold=NEVER),
        Reply(["Half"], hold=NEVER, hold_after=1),
        Reply(itertools.repeat(b": ping\n\n"), delay=0.01),
        Reply(itertools.repeat(""), delay=0.01),
    ],
)
def test_silence_ends_the_request_despite_keep_alives(server, reply):
    server.script(reply)
    assert failure(model_at(server, silence_seconds=0.25)).kind == "silent"
    wait_until(lambda: server.disconnects == 1)


def test_reasoning_fields_are_dropped_but_are_not_silence(server):
    thoughts = [delta_event(reasoning="Hmm")] * 12 + [delta_event(reasoning_content="Hmm")] * 12
    server.script(Reply([*thoughts, "Yes"], delay=0.04))
    assert ask(model_at(server, silence_seconds=0.4)) == ["Yes", STOP]


@pytest.mark.parametrize("chunk", ["more ", delta_event(reasoning="Hmm")])
def test_an_endless_answer_meets_the_deadline(server, chunk):
    server.script(Reply(itertools.repeat(chunk)))
    assert failure(model_at(server, deadline_seconds=0.3)).kind == "deadline"
    wait_until(lambda: server.disconnects == len(server.requests))


def test_closing_the_stream_closes_the_request(server):
    async def stop_early():
        stream = model_at(server).stream(QUESTION)
        assert await anext(stream) == "more"
        await stream.aclose()
        wait_until(lambda: server.disconnects == 1)

    server.script(Reply(itertools.repeat("more"), delay=0.01))
    asyncio.run(stop_early())


@pytest.mark.parametrize("reply", [Reply(hold=NEVER), Reply(body="", hold=NEVER)])
def test_cancelling_closes_the_request(server, reply):
    async def cancel():
        task = asyncio.create_task(collect(model_at(server)))
        await asyncio.to_thread(wait_until, lambda: server.requests)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        wait_until(lambda: server.disconnects == 1)

    server.script(reply)
    asyncio.run(cancel())


def test_a_hundred_answers_stream_at_once(server):
    async def ask_all():
        model = model_at(server)
        answers = asyncio.gather(*(collect(model) for _ in range(100)))
        await asyncio.to_thread(wait_until, lambda: len(server.requests) == 100)
        release.set()
        return await answers

    release = threading.Event()
    server.default = Reply(["Hello", " there."], hold=release, hold_after=1)
    assert asyncio.run(ask_all()) == [HELLO] * 100
    assert server.disconnects == 0


def test_clients_of_finished_loops_do_not_pile_up(server):
    model = model_at(server)
    assert [ask(model) for _ in range(3)] == [HELLO] * 3
    assert len(model._clients) == 1


def test_importing_the_client_loads_neither_the_sdk_nor_django():
    code = "import sys, ragchat.inference.chat; assert not {'openai', 'django'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def test_unopened_reasoning_is_retracted_once_and_then_held_back(server):
    server.default = Reply(["Hmm", "</th", "ink>\n", "Yes"])
    model = model_at(server)
    assert ask(model) == ["Hmm", Retract(), "Yes", STOP]
    assert ask(model) == ["Yes", STOP]


def test_holding_back_ends_when_no_closing_tag_comes(server):
    server.script(Reply(["Hmm</think>Yes"]))
    model = model_at(server)
    ask(model)
    assert ask(model) == ["Hello there.", STOP]
    assert ask(model) == HELLO


def test_configured_holding_back_applies_from_the_start_and_stays(server):
    reasoned = Reply(["Hmm", "</think>", "Yes"])
    server.script(reasoned, Reply(["Ye", "s"]), reasoned)
    model = model_at(server, starts_in_reasoning=True)
    assert [ask(model) for _ in range(3)] == [["Yes", STOP]] * 3


def test_a_model_with_a_name_and_a_context_is_described_without_a_request(server):
    model = model_at(server, model="gpt-4o", context_tokens=2000)
    assert describe(model) == ModelInfo("gpt-4o", 2000, 500, is_capable=False)
    assert server.model_listings == 0


def test_openai_has_a_default_model(monkeypatch):
    monkeypatch.delattr(chat, "new_client")
    assert describe(ChatModel(ChatConfig(OPENAI_URL))).name == DEFAULT_OPENAI_MODEL


@pytest.mark.parametrize(
    ("details", "context"),
    [
        ({"max_model_len": 32768}, 32768),
        ({"meta": {"n_ctx": 8192, "n_ctx_train": 131072}}, 8192),
        ({"meta": {"n_ctx_train": 131072}}, 4096),
    ],
)
def test_the_servers_only_model_is_found_once(server, details, context):
    server.models = [{"id": "only", **details}]
    model = model_at(server, model="")
    assert (describe(model).name, describe(model).context_tokens) == ("only", context)
    assert server.model_listings == 1


@pytest.mark.parametrize("models", [[], [{"id": "a"}, {"id": "b"}], error_reply(404)])
def test_without_exactly_one_model_the_operator_must_name_it(server, models):
    server.models = models
    model = model_at(server, model="")
    with pytest.raises(ChatError, match="OPENAI_MODEL"):
        describe(model)
    server.models = [{"id": "only"}]
    assert describe(model).name == "only"


@pytest.mark.parametrize("body", ["<html>Sign in</html>", "{oops"])
def test_a_listing_that_is_not_json_is_a_chat_error(server, body):
    server.models = Reply(body=body)
    assert failure(model_at(server, model="")).kind == "bad_response"
