"""Through the official client."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import openai
import pytest

from conversations.answering.questions import MAX_ANSWERS_AT_ONCE
from conversations.assistants.models import Assistant
from conversations.doors.completions.messages import MAX_HISTORY_LENGTH, Content, read_messages
from conversations.history.window import MOST_TURNS
from ragchat.base.rates import Rate
from tests.knowledge.test_access import QUESTION as BONUS
from tests.scripted_model import Reply, error_reply
from tests.support.assisting import calling
from tests.support.clients import expect, http_client
from tests.support.erasing import personal_rows
from tests.support.following import replace
from tests.support.in_process import finish_answers
from tests.support.remembering import consent, facts, tell, texts
from tests.support.shop import DIALOGUE, UNANSWERABLE
from tests.support.traces import (
    files_holding,
    has_figure,
    new_marker,
    tables_holding,
    watching_redis,
)

QUESTION = "How long do refunds take?"


def connect(client, token=None):
    return openai.OpenAI(
        base_url=f"{client.server.url}/v1",
        api_key=token or client.token,
        max_retries=0,
        timeout=60,
        http_client=http_client(client.server),
    )


def user(content):
    return {"role": "user", "content": content}


def complete(client, *messages, model="ragchat", **options):
    messages = [user(each) if isinstance(each, str) else each for each in messages]
    return connect(client).chat.completions.create(model=model, messages=messages, **options)


def text_of(completion):
    return completion.choices[0].message.content


def joined(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def cited(completion):
    return [citation["filename"] for citation in completion.citations if citation["cited"]]


def slug_of(assistant):
    return Assistant.objects.get(pk=assistant).slug


def test_a_client_holds_a_whole_dialogue_with_no_chat_model(member, shop):
    messages = []
    for question, words, filename in DIALOGUE:
        completion = complete(member, *messages, question)
        assert words in text_of(completion) and filename in cited(completion)
        assert completion.ragchat["mode"] == "quoted" and completion.usage.total_tokens > 0
        messages += [user(question), completion.choices[0].message]
    declined = complete(member, *messages, UNANSWERABLE)
    assert declined.ragchat["declined"] and declined.citations == []
    assert "5 to 7" in joined(complete(member, QUESTION, stream=True))


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_stream_gives_the_text_then_citations_then_usage(asker, model, shop, is_stored):
    release = threading.Event()
    model.script(Reply(["Five 😀 to", " seven days [1]."], hold=release, hold_after=1))
    extra = {"conversation": asker.start() if is_stored else None}
    with connect(asker).chat.completions.stream(
        model="ragchat",
        messages=[user(QUESTION)],
        stream_options={"include_usage": True},
        extra_body=extra,
    ) as stream:
        chunks = []
        for event in stream:
            chunks += [event.chunk] if event.type == "chunk" else []
            if "Five" in joined(chunks):
                release.set()  # so the first words came before the model had ended
        assert text_of(stream.get_final_completion()) == "Five 😀 to seven days [1]."
    *_, end, usage = chunks
    assert (end.choices[0].finish_reason, cited(end)) == ("stop", ["refunds.txt"])
    assert (usage.choices, usage.usage.prompt_tokens, usage.usage.total_tokens) == ([], 11, 18)
    assert asker.user.turns.count() == 2 * is_stored


@pytest.mark.both_profiles
def test_nothing_of_an_unstored_exchange_is_kept_but_memory_is_used(asker, member, model, shop):
    tell(consent(member), "I live in Leeds.")
    consent(asker)
    expect(member.patch(f"memories/{facts(member)[0]['id']}/", json={"pinned": True}))
    before, marker = personal_rows(asker.user), new_marker()
    model.default = Reply([f"Seven days, {marker}."])
    with watching_redis() as commands:
        completion = complete(asker, f"My name is {marker}.", f"{QUESTION} I am {marker}.")
        assert "only in a conversation" in text_of(complete(asker, f"Remember that I am {marker}"))
    assert marker in text_of(completion) and "Leeds" in str(model.requests[0])
    assert "Leeds" in completion.ragchat["memories"][0]["text"]
    before["knowledge.Sighting"] = len({each["document_id"] for each in completion.citations})
    assert personal_rows(asker.user) == before and marker not in str(texts(member))
    assert not tables_holding(marker) and not files_holding(marker) and marker not in str(commands)


def test_what_real_clients_send_is_understood(asker, model, shop):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    called = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    completion = complete(
        asker,
        {"role": "system", "content": "Be formal."},
        {"role": "developer", "content": [{"type": "text", "text": "Use British spelling."}]},
        {"role": "assistant", "content": "Welcome!"},
        user([{"type": "text", "text": "Here is my\0 receipt."}, image]) | {"name": "sam"},
        {"role": "assistant", "content": None, "tool_calls": [called]},
        {"role": "tool", "tool_call_id": "a", "content": "TOOL OUTPUT"},
        {"role": "assistant", "content": "I see it [3]."},
        user([{"type": "text", "text": "How long"}, {"type": "text", "text": "do refunds take?"}]),
        {"role": "assistant", "content": ""},
        **{"temperature": 0.2, "max_tokens": 5, "n": 1, "stream": None, "stream_options": None},
        tools=[{"type": "function", "function": {"name": "f"}}],
        extra_body={"keep_alive": "5m"},
        extra_headers={"Accept": "text/event-stream"},
    )
    system, *history, last = [each["content"] for each in model.requests[0]["messages"]]
    assert text_of(completion) == "Hello there." and "tools" not in model.requests[0]
    assert system.endswith("Be formal.\n\nUse British spelling.")
    assert history == ["Here is my receipt.", "I see it."]
    assert last.endswith("How long\ndo refunds take?") and "5 to 7 business days" in last


@pytest.mark.parametrize("length", [10, 20_000, 500_000])
def test_only_the_latest_history_is_read(length):
    said = [user(Content(f"{number} " + "x" * length)) for number in range(200)]
    turns = read_messages([*said, user(Content("Why?"))]).window.turns
    assert len(turns) <= MOST_TURNS and turns[-1].content.startswith("199 ")
    assert sum(len(turn.content) for turn in turns) <= MAX_HISTORY_LENGTH


def test_the_products_own_replies_are_known_when_they_come_back(member, shop):
    declined = text_of(complete(member, UNANSWERABLE))
    said = [user(Content(UNANSWERABLE)), {"role": "assistant", "content": Content(declined)}]
    assert read_messages([*said, user(Content("Why?"))]).window.turns[-1].declined


def test_assistants_are_the_models(asker, model, setup, shop):
    slug = slug_of(setup.assistant(instructions="Answer as a pirate."))
    assert [each.id for each in connect(asker).models.list()] == ["ragchat", slug]
    assert connect(asker).models.retrieve(slug).id == slug
    assert complete(asker, QUESTION, model=slug).model == slug
    assert "pirate" in model.requests[0]["messages"][0]["content"]


def test_only_safe_tools_are_offered_where_nobody_could_approve(asker, model, setup, weather):
    url, asked = weather
    slug = slug_of(setup.with_tools(url, safe=["forecast"]))
    model.script(calling("weather__forecast", {"city": "Leeds"}), Reply(["Sleet."]))
    assert text_of(complete(asker, "What is the weather in Leeds?", model=slug)) == "Sleet."
    offered = [tool["function"]["name"] for tool in model.requests[0]["tools"]]
    assert (offered, asked) == (["weather__forecast"], ["Leeds"])


def test_a_restricted_document_is_cited_only_to_its_readers(pay, staff, member):
    assert has_figure(complete(staff, BONUS).to_json(), 4711)
    assert not has_figure(complete(member, BONUS).to_json(), 4711)


def test_a_named_conversation_gets_an_ordinary_turn(asker, make_client, model, setup, shop):
    assistant, conversation = setup.assistant(), asker.start()
    asker.ask(conversation, "What is your return policy?")
    options = {"model": slug_of(assistant), "extra_body": {"conversation": conversation}}
    completion = complete(asker, "NOT READ", QUESTION, **options)
    *_, question, answer = asker.turns(conversation)
    assert (question["content"], answer["content"]) == (QUESTION, text_of(completion))
    assert (answer["id"], answer["assistant"]) == (completion.ragchat["turn"], assistant)
    assert "return policy" in str(model.requests[1]) and "NOT READ" not in str(model.requests)
    with pytest.raises(openai.NotFoundError):
        complete(make_client("admin"), QUESTION, **options)


def test_a_stored_answer_outlives_its_client_and_keeps_its_assistant(asker, model, setup, shop):
    release, conversation = threading.Event(), asker.start()
    before, extra = (
        expect(asker.get(f"conversations/{conversation}/")),
        {"conversation": conversation},
    )
    model.script(Reply(["Slow", " answer."], hold=release, hold_after=1))
    with complete(asker, QUESTION, stream=True, extra_body=extra) as stream:
        next(chunk for chunk in stream if joined([chunk]))
    with pytest.raises(openai.ConflictError):
        complete(asker, QUESTION, model=slug_of(setup.assistant()), extra_body=extra)
    release.set()
    finish_answers()
    assert asker.turns(conversation)[-1]["status"] == "complete"
    assert asker.turns(conversation)[-1]["content"] == "Slow answer."
    assert expect(asker.get(f"conversations/{conversation}/"))["assistant"] == before["assistant"]


@pytest.mark.both_profiles
def test_more_slow_answers_than_connections_leave_the_pool_free(asker, model, shop, settings):
    settings.LIMITS_ON = False

    def ask(stream):
        answer = complete(asker, QUESTION, stream=stream)
        return joined(answer) if stream else text_of(answer)

    release = threading.Event()
    model.default = Reply(["Slow", " answer."], hold=release, hold_after=1)
    with ThreadPoolExecutor(22) as threads:
        answers = threads.map(ask, [True, False] * 11)
        try:
            model.wait_for(requests=22)
            expect(asker.get("me/"))
        finally:
            release.set()
        assert list(answers) == ["Slow answer."] * 22


def test_a_model_that_fails_or_is_cut_short_is_reported(asker, model, shop):
    model.script(Reply(["Five to"], finish="length"), error_reply(401))
    assert complete(asker, QUESTION).choices[0].finish_reason == "length"
    quoted = complete(asker, QUESTION)
    assert "5 to 7" in text_of(quoted) and "without the chat model" in quoted.ragchat["notice"]

    model.default = Reply(["Five to"], cut=True)
    for extra in ({}, {"conversation": asker.start()}):
        with pytest.raises(openai.InternalServerError) as failed:
            complete(asker, QUESTION, extra_body=extra)
        assert failed.value.response.headers["X-Should-Retry"] == "false"
        with pytest.raises(openai.APIError) as failed:
            joined(complete(asker, QUESTION, stream=True, extra_body=extra))
        assert failed.value.code == "answer_failed"


def test_reasoning_that_was_already_sent_is_set_apart(asker, model, shop):
    model.default = Reply(["Let me see.", "</think>", "Seven days."], delay=0.5)
    assert joined(complete(asker, QUESTION, stream=True)) == "Let me see.\n\nSeven days."


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([], "may not be empty"),
        ([user("  ")], "is empty"),
        ([user("x" * 32_001)], "the limit is 32,000"),
        ([user(7)], "Give text"),
        ([user([{"type": "text"}])], "Give text"),
        ([user([{"type": "image_url", "image_url": {"url": "a"}}])], "Only text"),
        ([{"role": "narrator", "content": "Hi"}], "not a valid choice"),
        ([user("Hi"), {"role": "assistant", "content": "Hello"}], "must be the user's"),
    ],
)
def test_bad_messages_are_refused_with_the_cause(member, messages, words):
    with pytest.raises(openai.BadRequestError, match=words) as refused:
        complete(member, *messages, stream=True)
    assert refused.value.type == "invalid_request_error"


def test_other_errors_have_openais_shape_too(member):
    with pytest.raises(openai.AuthenticationError) as no_key:
        connect(member, "rc_wrong").models.list()
    with pytest.raises(openai.NotFoundError) as no_model:
        complete(member, "Hello", model="gpt-4")
    with pytest.raises(openai.NotFoundError) as no_route:
        connect(member).embeddings.create(model="ragchat", input="Hello")
    assert (no_key.value.code, no_model.value.code) == ("invalid_api_key", "model_not_found")
    assert no_route.value.type == "invalid_request_error"


def test_the_limits_are_those_of_any_question(asker, model, shop, settings):
    release = threading.Event()
    model.default = Reply(["Slow", " answer."], hold=release, hold_after=1)
    settings.QUESTION_RATE = Rate.parse(f"{MAX_ANSWERS_AT_ONCE + 1}/hour")
    with ExitStack() as held:
        streams = [
            held.enter_context(complete(asker, QUESTION, stream=True))
            for _ in range(MAX_ANSWERS_AT_ONCE)
        ]
        with pytest.raises(openai.RateLimitError, match="10 answers under way"):
            complete(asker, QUESTION)
        release.set()
        assert {joined(stream) for stream in streams} == {"Slow answer."}
        asker.ask(asker.start(), "Hello")
        with pytest.raises(openai.RateLimitError, match="Too many questions") as refused:
            complete(asker, QUESTION, stream=True)
    assert refused.value.code == "rate_limit_exceeded"
    assert 0 < int(refused.value.response.headers["Retry-After"]) <= 3600


@pytest.mark.parametrize("erasing", ["a document", "an old version", "a fact", "the account"])
def test_an_unstored_stream_ends_when_what_it_draws_on_is_erased(
    staff, member, asker, model, shop, erasing
):
    tell(consent(member), "I live in Leeds.")
    consent(asker)
    expect(member.patch(f"memories/{facts(member)[0]['id']}/", json={"pinned": True}))
    refunds = {"id": str(shop["refunds.txt"].pk), "filename": "refunds.txt"}
    client, address = {
        "a document": (staff, f"documents/{refunds['id']}/"),
        "an old version": (staff, f"documents/{refunds['id']}/outdated-answers/"),
        "a fact": (member, f"memories/{facts(member)[0]['id']}/"),
        "the account": (member, "me/"),
    }[erasing]
    model.script(Reply(["Five to", " seven days."], hold=threading.Event(), hold_after=1))
    with complete(asker, "How long do refunds take where I live?", stream=True) as stream:
        next(chunk for chunk in stream if joined([chunk]))
        assert "Leeds" in str(model.requests) and "5 to 7" in str(model.requests)
        if erasing == "an old version":
            replace(staff, refunds, "Refunds take a while.")
        expect(client.delete(address))
        with pytest.raises(openai.APIError, match=r"deleted|closed"):
            list(stream)
    model.wait_for(disconnects=1)
